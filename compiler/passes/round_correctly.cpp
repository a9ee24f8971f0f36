#include "spate/compiler/passes/round_correctly.hpp"

#include <cmath>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/passes/polyfill/float_bits.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using enum Scalar;
using ir::Op;

// Division and sqrt start from the driver's estimate, lowered so that it is surely short; the remainder, which fits a
// word, then gives a correction that is right or one short. The result doesn't depend on the estimate.
constexpr double kSurelyShort = 0.999;

Expr divide(Writer& w, const Expr& a, const Expr& b) {
  const FloatParts top = split_float(w, "a", a);
  const FloatParts bottom = split_float(w, "b", b);
  const Expr& divisor = bottom.significand;
  const Expr doubled = w.let("doubled", to(U32, top.significand < divisor));
  const Expr dividend = w.let("dividend", top.significand << doubled);
  const auto left_by = [&](const Expr& quotient) { return (dividend << 24) - quotient * divisor; };

  const Expr inverse = w.let("inverse", 1.0 / to(F32, divisor));
  const Expr estimate = w.let("estimate", to(U32, to(F32, dividend) * inverse * 0x1p24) - 32);
  const Expr close = w.let("close", estimate + to(U32, to(F32, left_by(estimate)) * inverse * kSurelyShort));
  const Expr quotient = w.let("quotient", close + to(U32, left_by(close) >= divisor));
  const Expr sign = w.let("sign", sign_bit_of(a) ^ sign_bit_of(b));
  const Expr ordinary = w.let("ordinary", round_to_float(sign, top.exponent - bottom.exponent + 127 - as(I32, doubled),
                                                         (quotient << 1) | to(U32, left_by(quotient) != 0)));

  const Expr a_size = magnitude_of(a);
  const Expr b_size = magnitude_of(b);
  const Expr infinite = w.let("infinite", a_size == kInfinityBits || b_size == 0);
  const Expr zero = w.let("zero", a_size == 0 || b_size == kInfinityBits);
  const Expr invalid = w.let("invalid", max(a_size, b_size) > kInfinityBits || (infinite && zero));
  return select(invalid, kNan,
                select(infinite, from_bits(sign | kInfinityBits), select(zero, from_bits(sign), ordinary)));
}
constexpr Polyfill kDivide{"exact_divide", {"a", "b"}, divide};

Expr square_root(Writer& w, const Expr& x) {
  const FloatParts parts = split_float(w, "x", x);
  const Expr power = w.let("power", parts.exponent - 127);
  const Expr square = w.let("square", parts.significand << (1 + as(U32, power & 1)));
  const auto left_by = [&](const Expr& root) { return (square << 24) - root * root; };

  const Expr rough = w.let("rough", sqrt(to(F32, square)) * 0x1p12);
  const Expr estimate = w.let("estimate", to(U32, rough) - 24);
  const Expr close = w.let("close", estimate + to(U32, to(F32, left_by(estimate)) / rough * (kSurelyShort / 2)));
  const Expr root = w.let("root", close + to(U32, left_by(close) > 2 * close));
  const Expr ordinary =
      w.let("ordinary", round_to_float(to(U32, 0), (power >> 1) + 127, (root << 1) | to(U32, left_by(root) != 0)));
  return select(magnitude_of(x) == 0 || bits_of(x) == kInfinityBits, x,
                select(bits_of(x) > kInfinityBits, kNan, ordinary));
}
constexpr Polyfill kSquareRoot{"exact_sqrt", {"x"}, square_root};

/// 64 bits in two words: not every device has 64-bit integers.
struct Wide {
  Expr high;
  Expr low;
};

Wide named(Writer& w, const std::string& name, const Wide& x) {
  return {.high = w.let(name + "_high", x.high), .low = w.let(name + "_low", x.low)};
}

Wide choose(const Expr& condition, const Wide& a, const Wide& b) {
  return {.high = select(condition, a.high, b.high), .low = select(condition, a.low, b.low)};
}

Wide negate_if(const Expr& condition, const Wide& x) {
  return choose(condition, {.high = ~x.high + to(U32, x.low == 0), .low = 0 - x.low}, x);
}

Wide add(const Wide& a, const Wide& b) {
  const Expr low = a.low + b.low;
  return {.high = a.high + b.high + to(U32, low < a.low), .low = low};
}

/// Bit 0 of the result is set if any bit was lost.
Wide shift_right_sticky(const Wide& x, const Expr& count) {
  const Expr far = count >= 32;
  const Wide near = choose(far, {.high = 0, .low = x.high | to(U32, x.low != 0)}, x);
  const Expr rest = count & 31;
  const Expr lost = funnel_right(near.low, to(U32, 0), rest);
  return {.high = near.high >> rest, .low = funnel_right(near.high, near.low, rest) | to(U32, lost != 0)};
}

/// The product and the addend are held with 2^exponent at bit 60.
Expr fused_multiply_add(Writer& w, const Expr& a, const Expr& b, const Expr& c) {
  const auto is_extreme = [](const Expr& x) { return magnitude_of(x) - 1 >= kInfinityBits - 1; };
  w.return_if(is_extreme(a) || is_extreme(b), exact(exact(a * b) + c));
  w.return_if(magnitude_of(c) >= kInfinityBits, c);

  const FloatParts x = split_float(w, "a", a);
  const FloatParts y = split_float(w, "b", b);
  const FloatParts z = split_float(w, "c", c);
  const Expr no_addend = w.let("no_addend", magnitude_of(c) == 0);
  const Wide product = named(
      w, "product",
      {.high = multiply_high(x.significand << 7, y.significand << 7), .low = (x.significand * y.significand) << 14});
  const Wide addend{.high = select(no_addend, 0, z.significand << 5), .low = to(U32, 0)};
  const Expr product_exponent = w.let("product_exponent", x.exponent + y.exponent - 127);
  const Expr product_sign = w.let("product_sign", sign_bit_of(a) ^ sign_bit_of(b));

  const Expr product_leads = w.let("product_leads", no_addend || product_exponent >= z.exponent);
  const Expr gap = w.let("gap", min(as(U32, abs(product_exponent - z.exponent)), 63));
  const Wide aligned = named(w, "aligned", shift_right_sticky(choose(product_leads, addend, product), gap));
  const Wide sum =
      named(w, "sum", add(choose(product_leads, product, addend), negate_if(product_sign != sign_bit_of(c), aligned)));
  const Expr flipped = w.let("flipped", sum.high & kSignBit);
  const Wide size = named(w, "size", negate_if(flipped != 0, sum));

  const Expr cancelled = w.let("cancelled", size.high == 0);
  const Wide top = named(w, "top", choose(cancelled, {.high = size.low, .low = 0}, size));
  const Expr shift = w.let("shift", leading_zeros(top.high | 1));
  const Expr word = w.let("word", funnel_left(top.high, top.low, shift));
  const Expr exponent = w.let("exponent", select(product_leads, product_exponent, z.exponent) + 3 -
                                              as(I32, shift + select(cancelled, to(U32, 32), 0)));
  const Expr sign = select(product_leads, product_sign, sign_bit_of(c)) ^ flipped;
  const Expr sticky = to(U32, ((word & 63) | (top.low << shift)) != 0);
  return select(word == 0, 0.0, round_to_float(sign, exponent, (word >> 6) | sticky));
}
constexpr Polyfill kFusedMultiplyAdd{"exact_fma", {"a", "b", "c"}, fused_multiply_add};

/// Long division of the significands, eight bits a turn.
Expr remainder(Writer& w, const Expr& a, const Expr& b) {
  w.return_if(magnitude_of(a) >= kInfinityBits || magnitude_of(b) - 1 >= kInfinityBits, to(F32, kNan));
  w.return_if(magnitude_of(a) < magnitude_of(b), a);
  const FloatParts x = split_float(w, "a", a);
  const FloatParts y = split_float(w, "b", b);
  const ir::ValueId left = w.variable("left", x.significand);
  const ir::ValueId gap = w.variable("gap", as(U32, x.exponent - y.exponent));
  w.builder.loop([&] {
    const Expr bits_to_go = w.load(gap);
    const Expr step = w.let("step", min(bits_to_go, 8));
    w.store(left, (w.load(left) << step) % y.significand);
    w.break_if(bits_to_go == step);
    w.store(gap, bits_to_go - step);
  });
  const Expr rest = w.let("rest", w.load(left));
  const Expr shift = w.let("shift", leading_zeros(rest) - 8);
  const Expr sign = sign_bit_of(a);
  return select(rest == 0, from_bits(sign), round_to_float(sign, y.exponent - as(I32, shift), rest << (shift + 2)));
}
constexpr Polyfill kRemainder{"exact_remainder", {"a", "b"}, remainder};

/// The product of two f16s is an f32. The sum is rounded to odd, so that rounding it to f16 is like rounding once.
Expr half_fma(Writer& w, const Expr& a, const Expr& b, const Expr& c) {
  const Expr product = w.let("product", exact(a * b));
  const Expr sum = w.let("sum", exact(product + c));
  const Expr from_c = w.let("from_c", exact(sum - product));
  const Expr error = w.let("error", exact(exact(product - exact(sum - from_c)) + exact(c - from_c)));
  const Expr truncated = bits_of(sum) - ((bits_of(sum) ^ bits_of(error)) >> 31);
  return select(magnitude_of(error) == 0 || magnitude_of(sum) >= kInfinityBits, sum, from_bits(truncated | 1));
}
constexpr Polyfill kHalfFma{"exact_half_fma", {"a", "b", "c"}, half_fma};

/// The reciprocal of a constant power of two, by which a product is as good as the quotient.
std::optional<double> exact_reciprocal(const ir::Module& module, ir::ValueId value) {
  const auto literal = ir::literal_of(module, value);
  if (!literal) return std::nullopt;
  for (uint32_t i = 1; i < literal->count; ++i) {
    if (literal->bits.at(i) != literal->bits[0]) return std::nullopt;
  }
  const double number = ir::to_number(literal->scalar, literal->bits[0]);
  int exponent = 0;
  if (std::fabs(std::frexp(number, &exponent)) != 0.5 || std::abs(exponent) > 120) return std::nullopt;
  return 1 / number;
}

/// The correctly rounded f32 result, or nothing where the target's own instruction gives it.
std::optional<Expr> emulation(const ir::Module& module, const ir::Value& value, bool fma_is_fused) {
  const std::vector<Expr> x = widened_operands_of(value);
  switch (value.op) {
    case Op::Divide:
      if (const auto reciprocal = exact_reciprocal(module, value.operands[1])) return x[0] * *reciprocal;
      return kDivide(x);
    case Op::Sqrt: return kSquareRoot(x);
    case Op::Remainder: return kRemainder(x);
    case Op::Fma: return fma_is_fused ? std::nullopt : std::optional(kFusedMultiplyAdd(x));
    default: return std::nullopt;
  }
}

}  // namespace

void round_correctly(ir::Module& module, Target target, bool fma_is_fused) {
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    const bool basic = value.op == Op::Add || value.op == Op::Subtract || value.op == Op::Multiply;
    const bool hard = value.op == Op::Divide || value.op == Op::Sqrt || value.op == Op::Fma;
    const bool wanted = value.op == Op::Remainder
                            ? module.float_mode != FloatMode::Fast
                            : (basic || hard) && (value.exact || module.float_mode == FloatMode::Exact);
    const Scalar scalar = module[value.type].scalar;
    if (!wanted || value.native || !is_float(scalar)) return std::nullopt;
    if (scalar == F16 && value.op == Op::Fma) return to(F16, kHalfFma(widened_operands_of(value)));
    if (target != Target::Cuda) {
      if (const auto emulated = emulation(module, value, fma_is_fused)) return to(scalar, *emulated);
    }
    // An f32 has over twice an f16's digits, so rounding twice is harmless. WGSL can hide only 32-bit values.
    if (scalar != F16 || (basic && target != Target::Wgsl)) return std::nullopt;
    return to(F16, apply(value.op, widened_operands_of(value)));
  });
}

}  // namespace spate::passes
