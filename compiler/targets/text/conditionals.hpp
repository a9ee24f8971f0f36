#pragma once

#include <cstdint>
#include <vector>

#include "spate/compiler/targets/text/effects.hpp"

namespace spate::targets::text {

enum class Laziness : uint8_t {
  Eager,
  Chooser,  ///< An and, an or or a select that has guarded values under it.
  Guarded,  ///< It may only be evaluated where its chooser picks it, so it must be written inside that expression.
};

/// Turns the branches that front ends make of `a && b`, `a || b` and, if `has_ternary`, `c ? a : b` back into single
/// operations, and gives each value's laziness by index. Only a printer may read the module afterwards.
std::vector<Laziness> recover_conditionals(ir::Module& module, const Effects& effects, bool has_ternary);

}  // namespace spate::targets::text
