#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "spate/compiler/ir/builder.hpp"

namespace spate::passes {

// For passes that change how a kernel takes its parameters.

/// The declared globals that the entry point uses, in one space.
std::vector<ir::GlobalId> used_globals(const ir::Module& module, ir::Space space);

/// Whether the global stands for one of the parameters.
bool is_among(const ir::Global& global, std::span<const uint32_t> parameters);

/// The pointer of a new uniform of u32s that the host fills in.
ir::ValueId add_hidden_uniform(ir::Module& module, std::string name, ir::Role role, uint32_t components = 1,
                               std::vector<uint32_t> parameters = {});

/// Changes a global's type and its pointer's. The caller mends the uses.
void retype(ir::Module& module, ir::GlobalId global, ir::TypeId type);

/// Each function that reads the uniform reads a variable instead, which it sets on entry to what `read` builds.
void replace_uniform(ir::Module& module, ir::GlobalId uniform, const std::function<ir::ValueId(ir::Builder&)>& read);

}  // namespace spate::passes
