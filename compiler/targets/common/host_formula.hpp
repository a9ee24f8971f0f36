#pragma once

#include <optional>
#include <span>
#include <vector>

#include "spate/compiler/ir/module.hpp"
#include "spate/compiler/package/grid.hpp"

namespace spate::targets {

struct Formula {
  std::vector<GridStep> steps;
  std::vector<uint32_t> results;  ///< The step that gives each value.
};

/// How the host works out some u32s of simplified code from the declared uniforms. None when one of them depends on
/// anything else: a buffer, a variable, a function's parameter, or which invocation runs it.
std::optional<Formula> host_formula(const ir::Module& module, std::span<const ir::ValueId> values);

}  // namespace spate::targets
