#include "spate/compiler/passes/polyfill/float_bits.hpp"

namespace spate::passes::polyfill {
namespace {

using enum Scalar;

Expr round_parts(Writer& w, const Expr& sign, const Expr& exponent, const Expr& significand) {
  const Expr shift = w.let("subnormal_shift", as(U32, clamp(1 - exponent, 0, 27)));
  const Expr kept = w.let("kept", significand >> shift);
  const Expr sticky = w.let("sticky", kept | to(U32, (kept << shift) != significand));
  const Expr rounded = w.let("rounded", (sticky + 1 + ((sticky >> 2) & 1)) >> 2);
  // The leading one, and a carry out of the rounding, add to the exponent.
  const Expr size = w.let("size", (as(U32, max(exponent, 1) - 1) << 23) + rounded);
  return from_bits(sign | select(exponent >= 255, kInfinityBits, size));
}
constexpr Polyfill kRoundParts{"round_to_f32", {"sign", "exponent", "significand"}, round_parts};

Expr high_product(Writer& w, const Expr& a, const Expr& b) {
  const Expr a_low = a & 0xFFFF;
  const Expr b_low = b & 0xFFFF;
  const Expr a_high = a >> 16;
  const Expr b_high = b >> 16;
  const Expr first = w.let("first", a_high * b_low + ((a_low * b_low) >> 16));
  const Expr second = w.let("second", a_low * b_high + (first & 0xFFFF));
  return a_high * b_high + (first >> 16) + (second >> 16);
}
constexpr Polyfill kHighProduct{"multiply_high", {"a", "b"}, high_product};

}  // namespace

Expr bits_of(const Expr& x) { return as(U32, x); }
Expr sign_bit_of(const Expr& x) { return bits_of(x) & kSignBit; }
Expr magnitude_of(const Expr& x) { return bits_of(x) & ~kSignBit; }
Expr from_bits(const Expr& bits) { return as(F32, bits); }
Expr with_sign_of(const Expr& x, const Expr& size) { return from_bits(bits_of(size) | sign_bit_of(x)); }

Expr is_nan(const Expr& x) { return magnitude_of(to(F32, x)) > kInfinityBits; }
Expr is_inf(const Expr& x) { return magnitude_of(to(F32, x)) == kInfinityBits; }

FloatParts split_float(Writer& writer, const std::string& name, const Expr& x) {
  const Expr size = magnitude_of(x);
  const Expr subnormal = size <= kFractionBits;
  // Converting a subnormal's bits, as an integer, shifts its leading one into place.
  const Expr normal = select(subnormal, bits_of(to(F32, size)), size);
  return {.exponent = writer.let(name + "_exponent", as(I32, normal >> 23) - select(subnormal, to(I32, 149), 0)),
          .significand = writer.let(name + "_significand", (normal & kFractionBits) | (kFractionBits + 1))};
}

Expr round_to_float(const Expr& sign_bit, const Expr& exponent, const Expr& significand) {
  return kRoundParts({sign_bit, exponent, significand});
}

Expr leading_zeros(const Expr& word) {
  // With the bit after the leading one cleared, the conversion can't round up to the next power of two.
  return min(158 - (bits_of(to(F32, word & ~(word >> 1))) >> 23), 32);
}

Expr multiply_high(const Expr& a, const Expr& b) { return kHighProduct({a, b}); }

Expr funnel_left(const Expr& high, const Expr& low, const Expr& count) {
  return (high << count) | ((low >> 1) >> (31 - count));
}

Expr funnel_right(const Expr& high, const Expr& low, const Expr& count) {
  return (low >> count) | ((high << 1) << (31 - count));
}

}  // namespace spate::passes::polyfill
