#pragma once

#include <functional>
#include <span>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Writes builtins out in simpler operations: those that no target is trusted with (clamp, sign, fract, mod, mix, step,
/// smoothstep, cross, length, distance, normalize, is_nan, is_inf, extract_bits, dot on integers, abs on unsigned
/// ones, and dot, all and any on scalars), and any of `lacking`: dot, dot4_u8, dot4_i8, erf, leading_zeros,
/// trailing_zeros, all, any, and atomic_add on floats, whose memory then holds u32s. It comes before pin_semantics,
/// which guards what it builds.
void expand_builtins(ir::Module& module, std::span<const ir::Op> lacking);

/// Writes out the chosen instructions, of those that have a formula: the above but for atomic_add, and inverseSqrt.
void expand_chosen_builtins(ir::Module& module, const std::function<bool(const ir::Value&)>& chosen);

}  // namespace spate::passes
