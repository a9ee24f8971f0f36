#pragma once

#include "spate/compiler/ir/module.hpp"
#include "spate/compiler/package/program.hpp"

namespace spate::targets {

/// The declared size; else 32 for a kernel that shuffles and never asks subgroup_size(); else 0, for any.
uint32_t needed_subgroup_size(const ir::Module& module);

/// What the code that the entry point reaches needs of a device, apart from device addresses.
Requirements derive_requirements(const ir::Module& module);

}  // namespace spate::targets
