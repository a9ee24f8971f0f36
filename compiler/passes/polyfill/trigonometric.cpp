// The polynomials are minimax fits, good to a fraction of an f32's last place on the interval named beside each.

#include <array>
#include <numbers>

#include "spate/compiler/passes/polyfill/elementary.hpp"
#include "spate/compiler/passes/polyfill/float_bits.hpp"

namespace spate::passes::polyfill {
namespace {

using enum Scalar;
using ir::Op;
using std::numbers::pi;

/// The bits of 2/π, after a word for those before the point.
constexpr std::array<uint32_t, 8> kTwoOverPi{0,          0xA2F9836E, 0x4E441529, 0xFC2757D1,
                                             0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB};
/// π/2 in pieces of 12 bits, whose products with a count of quarter turns are exact up to kNearLimit.
constexpr std::array kHalfPiPieces{0x1.922p+0, -0x1.2aep-18, -0x1.deap-31, 0x1.184698p-44};
constexpr uint32_t kNearLimit = 0x45800000;  // 4096

Expr four_words_from(size_t first) {
  std::vector<Expr> words;
  for (size_t i = first; i < first + 4; ++i) words.push_back(to(U32, kTwoOverPi.at(i)));
  return vector_of(words);
}

/// Payne and Hanek's reduction of a large angle: gives what is left over, and the quarter turns modulo 4. Only 96 bits
/// of 2/π matter, as those before them make whole turns of this angle.
Expr reduce_far(Writer& w, const Expr& angle) {
  const Expr position = w.let("position", (bits_of(angle) >> 23) - 120);
  const Expr first = w.let("first", position >> 5);
  Expr words = four_words_from(0);
  for (size_t i = 1; i <= 4; ++i) words = select(first == i, four_words_from(i), words);
  words = w.let("words", words);
  const Expr shift = w.let("shift", position & 31);
  const auto window = [&](uint32_t i) { return w.let("window", funnel_left(words[i], words[i + 1], shift)); };
  const std::array factor{window(0), window(1), window(2)};

  // A fixed-point number of quarter turns, with two bits before the point.
  const Expr m = w.let("m", (bits_of(angle) & kFractionBits) | (kFractionBits + 1));
  const Expr middle = m * factor[1];
  const Expr low = w.let("low", middle + multiply_high(m, factor[2]));
  const Expr high = w.let("high", m * factor[0] + multiply_high(m, factor[1]) + to(U32, low < middle));

  const Expr past_half = w.let("past_half", as(U32, as(I32, high << 2) >> 31));
  const Expr upper = w.let("upper", (high ^ past_half) & 0x3FFFFFFF);
  const Expr lower = w.let("lower", low ^ past_half);
  const Expr units = to(F32, upper >> 6) + (to(F32, upper & 63) + to(F32, lower) * 0x1p-32) * 0x1p-6;
  const Expr left_over = from_bits(bits_of(units * (pi / 2 * 0x1p-24)) | (past_half & kSignBit));
  return vector_of({left_over, to(F32, (high + (1U << 29)) >> 30)});
}
constexpr Polyfill kReduceFar{"reduce_far_angle", {"angle"}, reduce_far};

/// sin(angle + quarters · π/2), for an angle that is not negative. The polynomials hold within ±π/4.
Expr shifted_sine(Writer& w, const Expr& angle, const Expr& quarters) {
  const Expr k = w.let("k", round(min(angle, 4096.0) * (2 / pi)));
  Expr near = angle;
  for (const double piece : kHalfPiPieces) near = exact(near - k * piece);
  const ir::ValueId reduced = w.variable("reduced", vector_of({near, k}));
  w.when(bits_of(angle) > kNearLimit, [&] { w.store(reduced, kReduceFar({angle})); });

  const Expr both = w.load(reduced);
  const Expr r = w.let("r", both[0]);
  const Expr quadrant = w.let("quadrant", to(U32, both[1]) + quarters);
  const Expr z = w.let("z", r * r);
  const Expr sine = w.let("sine", r + r * z * polynomial(z, {-0.166666552, 0.00833216682, -0.000195156565}));
  const Expr cosine = w.let("cosine", polynomial(z, {1.0, -0.5, 0.0416666456, -0.00138873525, 2.44366092e-05}));
  const Expr result = from_bits(bits_of(select((quadrant & 1) == 0, sine, cosine)) ^ ((quadrant & 2) << 30));
  return select(bits_of(angle) < kInfinityBits, result, kNan);
}
constexpr Polyfill kShiftedSine{"shifted_sine", {"angle", "quarters"}, shifted_sine};

Expr sin(Writer& /*w*/, const Expr& x) {
  return from_bits(bits_of(kShiftedSine({from_bits(magnitude_of(x)), to(U32, 0)})) ^ sign_bit_of(x));
}
constexpr Polyfill kSin{"spate_sin", {"x"}, sin};

Expr cos(Writer& /*w*/, const Expr& x) { return kShiftedSine({from_bits(magnitude_of(x)), to(U32, 1)}); }
constexpr Polyfill kCos{"spate_cos", {"x"}, cos};

/// asin |x| up to a half; past that, half of acos |x|.
Expr folded_arcsine(Writer& w, const Expr& x) {
  const Expr size = w.let("size", abs(x));
  const Expr folded = w.let("folded", size > 0.5);
  const Expr z = w.let("z", select(folded, (1.0 - size) * 0.5, size * size));
  const Expr s = w.let("s", select(folded, sqrt(z), size));
  const Expr series = polynomial(z, {0.166667536, 0.0749524161, 0.045477096, 0.0241476111, 0.0422185473});
  return select(magnitude_of(x) > kOneBits, kNan, s + s * z * series);
}
constexpr Polyfill kFoldedArcsine{"folded_arcsine", {"x"}, folded_arcsine};

Expr asin(Writer& w, const Expr& x) {
  const Expr angle = w.let("angle", kFoldedArcsine({x}));
  return with_sign_of(x, select(abs(x) > 0.5, pi / 2 - 2.0 * angle, angle));
}
constexpr Polyfill kAsin{"spate_asin", {"x"}, asin};

Expr acos(Writer& w, const Expr& x) {
  const Expr angle = w.let("angle", kFoldedArcsine({x}));
  return select(x > 0.5, 2.0 * angle, select(x < -0.5, pi - 2.0 * angle, pi / 2 - with_sign_of(x, angle)));
}
constexpr Polyfill kAcos{"spate_acos", {"x"}, acos};

/// The polynomial holds for ratios up to 1.
Expr atan2(Writer& w, const Expr& y, const Expr& x) {
  const Expr rise = w.let("rise", magnitude_of(y));
  const Expr run = w.let("run", magnitude_of(x));
  const Expr shorter = w.let("shorter", min(rise, run));
  const Expr longer = w.let("longer", max(rise, run));
  // A driver may divide by way of a reciprocal, which is subnormal for the largest floats.
  const Expr scale = w.let("scale", select(longer > 0x7E000000, to(F32, 0.25), 1.0));
  const Expr ratio = (from_bits(shorter) * scale) / (from_bits(longer) * scale);
  const Expr t = w.let("t", select(shorter == 0, 0.0, select(shorter == longer, 1.0, ratio)));
  const Expr z = t * t;
  const Expr octant = w.let("octant", t + t * z *
                                              polynomial(z, {-0.333331674, 0.199941367, -0.142142057, 0.106789291,
                                                             -0.07580553, 0.0435532406, -0.016580997, 0.00297454325}));
  const Expr quadrant = w.let("quadrant", select(rise > run, pi / 2 - octant, octant));
  const Expr half = w.let("half", select(sign_bit_of(x) != 0, pi - quadrant, quadrant));
  return select(longer > kInfinityBits, kNan, with_sign_of(y, half));
}
constexpr Polyfill kAtan2{"spate_atan2", {"y", "x"}, atan2};

}  // namespace

std::optional<Expr> trigonometric_function(Op op, const std::vector<Expr>& operands) {
  switch (op) {
    case Op::Sin: return kSin(operands);
    case Op::Cos: return kCos(operands);
    case Op::Tan: return kSin(operands) / kCos(operands);
    case Op::Asin: return kAsin(operands);
    case Op::Acos: return kAcos(operands);
    case Op::Atan: return kAtan2({operands[0], to(F32, 1.0)});
    case Op::Atan2: return kAtan2(operands);
    default: return std::nullopt;
  }
}

}  // namespace spate::passes::polyfill
