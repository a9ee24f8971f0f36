#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::targets::cuda {

inline constexpr uint32_t kWarpSize = 32;

/// Gives each subgroup operation that a whole warp may not reach one more operand: the mask of the lanes that do.
/// Masks are worked out by a ballot at each branch, since __activemask() may miss lanes that are merely late.
/// It comes after replace_divergent_jumps, and only the printer may read the result.
ir::Module with_active_lanes(ir::Module module);

}  // namespace spate::targets::cuda
