#pragma once

#include <span>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Writes builtins out in simpler operations: those that no target is trusted with (clamp, sign, fract, mod, mix, step,
/// smoothstep, cross, length, distance, normalize, is_nan, is_inf, extract_bits, and dot on integers), and any of
/// `lacking`: dot, dot4_u8, dot4_i8, erf, leading_zeros, trailing_zeros, all, any, and atomic_add on floats.
void expand_builtins(ir::Module& module, std::span<const ir::Op> lacking);

}  // namespace spate::passes
