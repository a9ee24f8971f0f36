#include "float_cases.hpp"

#include <algorithm>
#include <cmath>

#include "sweep.hpp"

namespace spate::test {
namespace {

using enum Scalar;
using enum Kind;

double least(double a, double b) { return a == b ? (std::signbit(a) ? a : b) : std::fmin(a, b); }
double greatest(double a, double b) { return a == b ? (std::signbit(a) ? b : a) : std::fmax(a, b); }
double as_number(bool x) { return x ? 1 : 0; }

/// The largest integer, limit - 1, is given as the limit, since a double can't hold it at 64 bits.
double saturated(double x, double low, double limit) {
  return std::isnan(x) ? 0 : std::clamp(std::trunc(x), low, limit);
}

template <typename Term>
double sum_in_order(const Floats& x, Term term) {
  double sum = x.r(term(0));
  for (size_t i = 1; i < x.vector.size(); ++i) sum = x.r(sum + x.r(term(i)));
  return sum;
}

double dot(const Floats& x) {
  return sum_in_order(x, [&](size_t i) { return x.at(i, 0) * x.at(i, 1); });
}
double dot_slack(const Floats& x) {
  return 4 * x.epsilon() * sum_in_order(x, [&](size_t i) { return std::fabs(x.at(i, 0) * x.at(i, 1)); });
}
double length(const Floats& x) {
  return x.r(std::sqrt(sum_in_order(x, [&](size_t i) { return x.at(i, 0) * x.at(i, 0); })));
}
double distance(const Floats& x) {
  return std::sqrt(sum_in_order(x, [&](size_t i) { return std::pow(x.r(x.at(i, 0) - x.at(i, 1)), 2); }));
}
double cross_term(const Floats& x, size_t i, size_t j) { return x.r(x.at(x.index + i, 0) * x.at(x.index + j, 1)); }

double smoothstep(const Floats& x) {
  const double t = least(greatest(x.r(x.r(x.c - x.a) / x.r(x.b - x.a)), 0), 1);
  return x.r(t * t) * x.r(3 - (2 * t));
}

/// A bf16's is an f32's, rounded again; a double holds an f16's closely enough.
double fused(const Floats& x) {
  if (x.scalar == F16) return std::fma(x.a, x.b, x.c);
  return std::fma(static_cast<float>(x.a), static_cast<float>(x.b), static_cast<float>(x.c));
}

double exp_slack(const Floats& x, double result) { return (3 + (2 * std::fabs(x.a))) * x.epsilon() * result; }
double log_slack(const Floats& x) { return x.a < 0.5 || x.a > 2 ? 0 : x.scalar == F16 ? 0x1p-7 : 0x1p-21; }
double pow_slack(const Floats& x) {
  const double power = std::fabs(x.b * std::log2(std::fabs(x.a)));
  return (3 + (4 * std::fabs(x.b)) + (5 * power)) * 0x1p-23 * std::fabs(std::pow(x.a, x.b));
}

#define GIVES(formula) [](const Floats& x) -> double { return (formula); }

const std::vector<FloatCase> kCases{
    {"-a", GIVES(-x.a)},
    {"a + b", GIVES(x.a + x.b)},
    {"a - b", GIVES(x.a - x.b)},
    {"a * b", GIVES(x.a* x.b)},
    {"a / b", GIVES(x.a / x.b), Basic, 2.5},
    {"a / 3.0", GIVES(x.a / 3), Basic, 2.5},
    {"a % b", GIVES(std::fmod(x.a, x.b))},
    {"sqrt(a)", GIVES(std::sqrt(x.a)), Basic, 4.5},
    {"inverseSqrt(a)", GIVES(1 / x.r(std::sqrt(x.a))), Basic, 3},
    {"fma(a, b, c)", fused, Basic, 1, GIVES(x.epsilon() * std::fabs(x.a * x.b))},
    {.text = "a < b", .reference = GIVES(as_number(x.a < x.b)), .result = U32},
    {.text = "a <= b", .reference = GIVES(as_number(x.a <= x.b)), .result = U32},
    {.text = "!(a > b)", .reference = GIVES(as_number(!(x.a > x.b))), .result = U32},
    {.text = "a >= b", .reference = GIVES(as_number(x.a >= x.b)), .result = U32},
    {.text = "a == b", .reference = GIVES(as_number(x.a == x.b)), .result = U32},
    {.text = "a != b", .reference = GIVES(as_number(x.a != x.b)), .result = U32},
    {.text = "is_nan(a)", .reference = GIVES(as_number(std::isnan(x.a))), .result = U32},
    {.text = "is_inf(a)", .reference = GIVES(as_number(std::isinf(x.a))), .result = U32},
    {.text = "$i32(a)", .reference = GIVES(saturated(x.a, -0x1p31, 0x1p31)), .result = I32},
    {.text = "$u32(a)", .reference = GIVES(saturated(x.a, 0, 0x1p32)), .result = U32},
    {.text = "$i64(a)", .reference = GIVES(saturated(x.a, -0x1p63, 0x1p63)), .result = I64},
    {.text = "$u64(a)", .reference = GIVES(saturated(x.a, 0, 0x1p64)), .result = U64},
    {.text = "$f16(a)", .reference = GIVES(x.a), .result = F16},
    {.text = "$bf16(a)", .reference = GIVES(x.a), .result = BF16},
    {"abs(a)", GIVES(std::fabs(x.a))},
    {"sign(a)", GIVES(as_number(x.a > 0) - as_number(x.a < 0))},
    {"min(a, b)", GIVES(least(x.a, x.b))},
    {"max(a, b)", GIVES(greatest(x.a, x.b))},
    {"clamp(a, b, c)", GIVES(least(greatest(x.a, x.b), x.c))},
    {"floor(a)", GIVES(std::floor(x.a))},
    {"ceil(a)", GIVES(std::ceil(x.a))},
    {"round(a)", GIVES(std::rint(x.a))},
    {"trunc(a)", GIVES(std::trunc(x.a))},
    {"fract(a)", GIVES(x.a - std::floor(x.a))},
    {"step(a, b)", GIVES(as_number(x.a <= x.b))},
    {"mod(a, b)", GIVES(x.a - x.r(x.b * std::floor(x.r(x.a / x.b)))), Compound, 1,
     GIVES(x.epsilon() * (std::fabs(x.a) + std::fabs(x.b)))},
    {"mix(a, b, c)", GIVES(x.r(x.a* x.r(1 - x.c)) + x.r(x.b * x.c)), Compound, 1,
     GIVES(2 * x.epsilon() * (std::fabs(x.a * (1 - x.c)) + std::fabs(x.b * x.c)))},
    {"smoothstep(a, b, c)", smoothstep, Compound, 1, GIVES(8 * x.epsilon())},
    {"dot(a, b)", dot, Compound, 1, dot_slack},
    {"cross(a, b)", GIVES(cross_term(x, 1, 2) - cross_term(x, 2, 1)), Compound, 1,
     GIVES(2 * x.epsilon() * (std::fabs(cross_term(x, 1, 2)) + std::fabs(cross_term(x, 2, 1))))},
    {"length(a)", length, Compound, 6},
    {"distance(a, b)", distance, Compound, 6},
    {"normalize(a)", GIVES(x.a / length(x)), Compound, 9},
    {"pow(a, b)", GIVES(std::pow(x.a, x.b)), Approximate, 1, pow_slack},
    {"pow(a, 3.0)", GIVES(std::pow(x.a, 3)), Approximate, 2},
    {"exp(a)", GIVES(std::exp(x.a)), Approximate, 3, GIVES(exp_slack(x, std::exp(x.a)))},
    {"exp2(a)", GIVES(std::exp2(x.a)), Approximate, 3, GIVES(exp_slack(x, std::exp2(x.a)))},
    {"log(a)", GIVES(std::log(x.a)), Approximate, 3, log_slack},
    {"log2(a)", GIVES(std::log2(x.a)), Approximate, 3, log_slack},
    {"sin(a)", GIVES(std::sin(x.a)), Approximate, 3},
    {"cos(a)", GIVES(std::cos(x.a)), Approximate, 3},
    {"tan(a)", GIVES(std::tan(x.a)), Approximate, 7},
    {"asin(a)", GIVES(std::asin(x.a)), Approximate, 7},
    {"acos(a)", GIVES(std::acos(x.a)), Approximate, 7},
    {"atan(a)", GIVES(std::atan(x.a)), Approximate, 5},
    {"atan2(a, b)", GIVES(std::atan2(x.a, x.b)), Approximate, 5},
    {"sinh(a)", GIVES(std::sinh(x.a)), Approximate, 3, GIVES(2 * exp_slack(x, std::fabs(std::sinh(x.a))))},
    {"cosh(a)", GIVES(std::cosh(x.a)), Approximate, 3, GIVES(2 * exp_slack(x, std::cosh(x.a)))},
    {"tanh(a)", GIVES(std::tanh(x.a)), Approximate, 7},
    {"erf(a)", GIVES(std::erf(x.a)), Approximate, 3},
};

#undef GIVES

}  // namespace

Floats::Floats(Scalar type, std::span<const Operands> rows, size_t component)
    : scalar(type), vector(rows), index(component), a(at(index, 0)), b(at(index, 1)), c(at(index, 2)) {}

const std::vector<FloatCase>& float_cases() { return kCases; }

std::string swept_float_text() {
  std::string text;
  for (const FloatCase& one : kCases) text += one.text + "\n";
  return text;
}

}  // namespace spate::test
