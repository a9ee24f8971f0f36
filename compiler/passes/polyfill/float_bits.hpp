#pragma once

#include <limits>

#include "spate/compiler/passes/polyfill/writer.hpp"

// An f32 by its bits, which no driver flushes, or folds on the belief that it is finite.
namespace spate::passes::polyfill {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr uint32_t kSignBit = 0x80000000;
inline constexpr uint32_t kInfinityBits = 0x7F800000;
inline constexpr uint32_t kOneBits = 0x3F800000;
inline constexpr uint32_t kFractionBits = 0x007FFFFF;

Expr bits_of(const Expr& x);
Expr sign_bit_of(const Expr& x);
/// The bits without the sign: they are ordered as the magnitudes are, with NaNs above infinity.
Expr magnitude_of(const Expr& x);
Expr from_bits(const Expr& bits);
/// `size`, which is not negative, with the sign of `x`.
Expr with_sign_of(const Expr& x, const Expr& size);

/// These two take any float type.
Expr is_nan(const Expr& x);
Expr is_inf(const Expr& x);

/// |x| = significand · 2^(exponent - 150), for a finite x other than zero.
struct FloatParts {
  Expr exponent;     ///< i32, biased; below 1 for a subnormal.
  Expr significand;  ///< u32, with its leading one at bit 23.
};
FloatParts split_float(Writer& writer, const std::string& name, const Expr& x);

/// The f32 nearest to significand · 2^(exponent - 152), ties to even. The significand has its leading one at bit 25,
/// and bit 0 set if anything below it was.
Expr round_to_float(const Expr& sign_bit, const Expr& exponent, const Expr& significand);

/// Of u32s.
Expr leading_zeros(const Expr& word);
Expr multiply_high(const Expr& a, const Expr& b);
/// The high word of (high, low) << count, and the low word of (high, low) >> count, for a count under 32.
Expr funnel_left(const Expr& high, const Expr& low, const Expr& count);
Expr funnel_right(const Expr& high, const Expr& low, const Expr& count);

}  // namespace spate::passes::polyfill
