// The polynomials are minimax fits, good to a fraction of an f32's last place on the interval named beside each.

#include <numbers>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/passes/polyfill/elementary.hpp"
#include "spate/compiler/passes/polyfill/float_bits.hpp"

namespace spate::passes::polyfill {
namespace {

using enum Scalar;
using ir::Op;

// The high part has 12 bits, so its product with an exponent is exact.
constexpr double kLn2High = 0x1.62ep-1;
constexpr double kLn2Low = 0x1.0bfbe8p-15;
/// Past this, exp and exp2 are zero or infinite.
constexpr double kLargestPower = 200;

bool is_exact(const Writer& w) { return w.module.float_mode == FloatMode::Exact; }

/// e^r · 2^k for |r| <= 0.35. What would be subnormal is zero, as on the devices that flush.
Expr scaled_exp(Writer& w, const Expr& r, const Expr& k) {
  const Expr tail = r * r * polynomial(r, {0.49999994, 0.166665152, 0.041668456, 0.00836941134, 0.00138131587});
  const Expr bits = w.let("bits", as(I32, 1.0 + (r + tail)));
  const Expr scale = w.let("scale", to(I32, k));
  const Expr exponent = w.let("exponent", (bits >> 23) + scale);
  return select(exponent <= 0, 0.0, select(exponent >= 255, kInfinity, from_bits(bits + (scale << 23))));
}
constexpr Polyfill kScaledExp{"scaled_exp", {"r", "k"}, scaled_exp};

Expr minus_ln2s(const Expr& x, const Expr& k) { return (x - k * kLn2High) - k * kLn2Low; }

Expr exp(Writer& w, const Expr& x) {
  const Expr bounded = w.let("bounded", clamp(x, -kLargestPower, kLargestPower));
  const Expr k = w.let("k", round(bounded * std::numbers::log2e));
  return select(is_nan(x), x, kScaledExp({minus_ln2s(bounded, k), k}));
}
constexpr Polyfill kExp{"spate_exp", {"x"}, exp};

Expr exp2(Writer& w, const Expr& x) {
  const Expr bounded = w.let("bounded", clamp(x, -kLargestPower, kLargestPower));
  const Expr k = w.let("k", round(bounded));
  return select(is_nan(x), x, kScaledExp({(bounded - k) * std::numbers::ln2, k}));
}
constexpr Polyfill kExp2{"spate_exp2", {"x"}, exp2};

Expr exp_of_mode(const Writer& w, const Expr& x) { return is_exact(w) ? kExp({x}) : apply(Op::Exp, {x}); }

/// |x| = m · 2^e, with m between √½ and √2.
struct NearOne {
  Expr m;
  Expr e;
};

NearOne split_near_one(Writer& w, const Expr& x) {
  const FloatParts parts = split_float(w, "x", x);
  const Expr halve = w.let("halve", to(U32, parts.significand > 0xB504F3));
  return {.m = w.let("m", from_bits((parts.significand & kFractionBits) + kOneBits - (halve << 23))),
          .e = w.let("e", to(F32, parts.exponent - 127 + as(I32, halve)))};
}

/// log(1 + f) - f, for f from √½ - 1 to √2 - 1.
Expr log_tail(const Expr& f) {
  return f * f *
         polynomial(f, {-0.5, 0.333333313, -0.250008225, 0.200012356, -0.166233003, 0.142015085, -0.131605133,
                        0.127636328, -0.0763625428});
}

Expr with_log_edges(const Expr& x, const Expr& ordinary) {
  const Expr bits = bits_of(x);
  return select(magnitude_of(x) == 0, -kInfinity,
                select(bits < kInfinityBits, ordinary, select(bits == kInfinityBits, x, kNan)));
}

Expr log(Writer& w, const Expr& x) {
  const auto [m, e] = split_near_one(w, x);
  const Expr f = w.let("f", m - 1.0);
  return with_log_edges(x, w.let("ordinary", e * kLn2High + (f + (log_tail(f) + e * kLn2Low))));
}
constexpr Polyfill kLog{"spate_log", {"x"}, log};

Expr log2(Writer& w, const Expr& x) {
  const auto [m, e] = split_near_one(w, x);
  const Expr f = w.let("f", m - 1.0);
  return with_log_edges(x, w.let("ordinary", e + (f + log_tail(f)) * std::numbers::log2e));
}
constexpr Polyfill kLog2{"spate_log2", {"x"}, log2};

/// The product of two of these is exact.
Expr upper_12_bits(const Expr& x) { return from_bits(bits_of(x) & 0xFFFFF000); }

/// |x|^y for a finite x other than zero. The power magnifies the logarithm's error, so that is held as two floats:
/// log m = 2 atanh s, with s = (m - 1) / (m + 1).
Expr careful_power(Writer& w, const Expr& x, const Expr& y) {
  const auto [m, e] = split_near_one(w, x);
  const Expr inverse = w.let("inverse", 1.0 / (m + 1.0));
  const Expr s = w.let("s", (m - 1.0) * inverse);
  const Expr s_high = w.let("s_high", upper_12_bits(s));
  const Expr sum_high = w.let("sum_high", upper_12_bits(m + 1.0));
  const Expr s_low = w.let("s_low", ((m - 1.0) - s_high * sum_high - s_high * (m - (sum_high - 1.0))) * inverse);
  const Expr z = s * s;
  const Expr tail = s * z * polynomial(z, {0.666666627, 0.400003374, 0.285371572, 0.235851765});
  const Expr rest = w.let("rest", 2.0 * s_low + tail + e * kLn2Low);
  const Expr log_high = w.let("log_high", upper_12_bits(e * kLn2High + 2.0 * s_high + rest));
  const Expr log_low = w.let("log_low", (e * kLn2High - log_high) + 2.0 * s_high + rest);

  const Expr bounded = w.let("bounded", clamp(y, -0x1p40, 0x1p40));
  const Expr y_high = w.let("y_high", upper_12_bits(bounded));
  const Expr high = w.let("high", clamp(y_high * log_high, -kLargestPower, kLargestPower));
  const Expr low = w.let("low", clamp((bounded - y_high) * log_high + bounded * log_low, -1.0, 1.0));
  const Expr k = w.let("k", round((high + low) * std::numbers::log2e));
  return kScaledExp({minus_ln2s(high, k) + low, k});
}

Expr pow(Writer& w, const Expr& x, const Expr& y) {
  const Expr ordinary =
      w.let("ordinary", is_exact(w) ? careful_power(w, x, y) : apply(Op::Exp2, {y * apply(Op::Log2, {abs(x)})}));
  const Expr base = w.let("base", magnitude_of(x));
  const Expr extreme = w.let("extreme", base == 0 || base == kInfinityBits);
  const Expr limit = select((y < 0.0) == (base == 0), to(F32, kInfinity), 0.0);
  const Expr whole = w.let("whole", trunc(y) == y);
  // A whole number's powers are whole, which makes the small ones exact.
  const Expr snapped = w.let("snapped", select(whole && y > 0.0 && trunc(x) == x, round(ordinary), ordinary));
  const Expr size = w.let("size", select(base == kOneBits, 1.0, select(extreme, limit, snapped)));
  const Expr odd = w.let("odd", whole && trunc(y * 0.5) != y * 0.5);
  const Expr invalid = w.let("invalid", base > kInfinityBits || is_nan(y) || (x < 0.0 && !extreme && !whole));
  const Expr one = w.let("one", magnitude_of(y) == 0 || bits_of(x) == kOneBits);
  return select(one, 1.0, select(invalid, kNan, select(odd, with_sign_of(x, size), size)));
}
constexpr Polyfill kPow{"spate_pow", {"x", "y"}, pow};

/// The root of e^|x| is taken, since the halved result is finite a little longer than e^|x| is.
Expr sinh(Writer& w, const Expr& x) {
  const Expr size = w.let("size", abs(x));
  const Expr root = w.let("root", exp_of_mode(w, size * 0.5));
  const Expr z = size * size;
  const Expr small = w.let("small", size + size * z * polynomial(z, {0.166667178, 0.00833021104, 0.000203774063}));
  return with_sign_of(x, select(size >= 1.0, exact(0.5 * root) * root - 0.5 / (root * root), small));
}
constexpr Polyfill kSinh{"spate_sinh", {"x"}, sinh};

Expr cosh(Writer& w, const Expr& x) {
  const Expr root = w.let("root", exp_of_mode(w, abs(x) * 0.5));
  return select(is_nan(x), x, exact(0.5 * root) * root + 0.5 / (root * root));
}
constexpr Polyfill kCosh{"spate_cosh", {"x"}, cosh};

Expr tanh(Writer& w, const Expr& x) {
  const Expr size = w.let("size", abs(x));
  const Expr z = size * size;
  const Expr series = polynomial(z, {-0.333332837, 0.133314893, -0.0537433848, 0.0206501931, -0.00571658369});
  const Expr small = w.let("small", size + size * z * series);
  const Expr large = w.let("large", 1.0 - 2.0 / (exp_of_mode(w, 2.0 * min(size, 10.0)) + 1.0));
  return with_sign_of(x, select(size >= 0.625, large, small));
}
constexpr Polyfill kTanh{"spate_tanh", {"x"}, tanh};

Expr erf(Writer& w, const Expr& x) {
  const Expr size = w.let("size", abs(x));
  const Expr series = polynomial(size * size, {1.12837917, -0.37612626, 0.112836003, -0.0268544443, 0.00518953521,
                                               -0.000802084105, 7.8891193e-05});
  const Expr small = w.let("small", size * series);
  const Expr log_erfc = polynomial(min(size, 4.0) - 1.0, {-1.84960556, -2.6389668, -0.84311831, -0.0415006913,
                                                          0.00989089627, -0.00182616641, 0.0001855749});
  const Expr large = w.let("large", 1.0 - exp_of_mode(w, log_erfc));
  return with_sign_of(x, select(size >= 4.0, 1.0, select(size >= 1.0, large, small)));
}
constexpr Polyfill kErf{"spate_erf", {"x"}, erf};

}  // namespace

std::optional<Expr> exponential_function(Op op, const std::vector<Expr>& operands) {
  switch (op) {
    case Op::Exp: return kExp(operands);
    case Op::Exp2: return kExp2(operands);
    case Op::Log: return kLog(operands);
    case Op::Log2: return kLog2(operands);
    case Op::Pow: return kPow(operands);
    case Op::Sinh: return kSinh(operands);
    case Op::Cosh: return kCosh(operands);
    case Op::Tanh: return kTanh(operands);
    case Op::Erf: return kErf(operands);
    default: return std::nullopt;
  }
}

Expr elementary_function(Op op, const std::vector<Expr>& operands) {
  if (auto formula = exponential_function(op, operands)) return *formula;
  if (auto formula = trigonometric_function(op, operands)) return *formula;
  bug("{} has no shared implementation", ir::info(op).name);
}

}  // namespace spate::passes::polyfill
