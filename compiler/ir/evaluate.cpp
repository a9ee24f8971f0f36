#include "spate/compiler/ir/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "spate/compiler/base/fail.hpp"

namespace spate::ir {
namespace {

uint32_t width_of(Scalar scalar) { return scalar == Scalar::Bool ? 1 : bytes_of(scalar) * 8; }
uint64_t wrap(Scalar scalar, uint64_t bits) { return bits & (UINT64_MAX >> (64 - width_of(scalar))); }

/// A float that rounds to its type after every step. A double holds each step's result closely enough that rounding
/// it again gives the correctly rounded one.
class Real {
 public:
  Real(Scalar scalar, double value) : scalar_(scalar), value_(to_number(scalar, from_number(scalar, value))) {}

  double value() const { return value_; }
  uint64_t bits() const { return from_number(scalar_, value_); }
  Real like(double value) const { return {scalar_, value}; }

  Real operator+(Real other) const { return like(value_ + other.value_); }
  Real operator-(Real other) const { return like(value_ - other.value_); }
  Real operator*(Real other) const { return like(value_ * other.value_); }
  Real operator/(Real other) const { return like(value_ / other.value_); }

 private:
  Scalar scalar_;
  double value_;
};

Real real_at(const Literal& literal, uint32_t i) {
  return {literal.scalar, to_number(literal.scalar, literal.bits[i])};
}

double least(double a, double b) { return std::isnan(a) || b < a || (a == b && std::signbit(b)) ? b : a; }
double greatest(double a, double b) { return -least(-a, -b); }

template <typename Number>
std::optional<bool> compare(Op op, Number a, Number b) {
  switch (op) {
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    case Op::GreaterEqual: return a >= b;
    default: return std::nullopt;
  }
}

double float_function(Op op, Scalar scalar, double x, double y, double z) {
  const auto real = [scalar](double value) { return Real(scalar, value); };
  switch (op) {
    case Op::Negate: return -x;
    case Op::Add: return x + y;
    case Op::Subtract: return x - y;
    case Op::Multiply: return x * y;
    case Op::Divide: return x / y;
    case Op::Remainder: return std::fmod(x, y);
    case Op::Abs: return std::fabs(x);
    case Op::Sign: return (x > 0 ? 1.0 : 0.0) - (x < 0 ? 1.0 : 0.0);
    case Op::Min: return least(x, y);
    case Op::Max: return greatest(x, y);
    case Op::Clamp: return least(greatest(x, y), z);
    case Op::Floor: return std::floor(x);
    case Op::Ceil: return std::ceil(x);
    case Op::Round: return std::nearbyint(x);
    case Op::Trunc: return std::trunc(x);
    case Op::Fract: return x - std::floor(x);
    case Op::Mod: return x - real(y * std::floor(real(x / y).value())).value();
    case Op::Mix: return ((real(x) * real(1 - z)) + real(y * z)).value();
    case Op::Step: return x <= y ? 1 : 0;
    case Op::Smoothstep: {
      const Real t = real(least(greatest((real(z - x) / real(y - x)).value(), 0), 1));
      return (t * t * (real(3) - (real(2) * t))).value();
    }
    case Op::Fma: return std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z));
    case Op::Sqrt: return std::sqrt(x);
    case Op::InverseSqrt: return 1 / real(std::sqrt(x)).value();
    case Op::Pow: return std::pow(x, y);
    case Op::Exp: return std::exp(x);
    case Op::Exp2: return std::exp2(x);
    case Op::Log: return std::log(x);
    case Op::Log2: return std::log2(x);
    case Op::Sin: return std::sin(x);
    case Op::Cos: return std::cos(x);
    case Op::Tan: return std::tan(x);
    case Op::Asin: return std::asin(x);
    case Op::Acos: return std::acos(x);
    case Op::Atan: return std::atan(x);
    case Op::Atan2: return std::atan2(x, y);
    case Op::Sinh: return std::sinh(x);
    case Op::Cosh: return std::cosh(x);
    case Op::Tanh: return std::tanh(x);
    case Op::Erf: return std::erf(x);
    default: bug("cannot evaluate {} on {}", info(op).name, name_of(scalar));
  }
}

uint64_t float_component(Op op, Scalar scalar, uint64_t a, uint64_t b, uint64_t c) {
  const double x = to_number(scalar, a);
  const double y = to_number(scalar, b);
  const double z = to_number(scalar, c);
  if (const auto truth = compare(op, x, y)) return *truth ? 1 : 0;
  if (op == Op::IsNan) return std::isnan(x) ? 1 : 0;
  if (op == Op::IsInf) return std::isinf(x) ? 1 : 0;
  if (op == Op::Fma && scalar == Scalar::F16) return from_number(scalar, std::fma(x, y, z));
  return from_number(scalar, float_function(op, scalar, x, y, z));
}

uint64_t extract_bits(Scalar scalar, uint64_t word, uint64_t offset, uint64_t count) {
  offset = std::min<uint64_t>(offset, 32);
  count = std::min(count, 32 - offset);
  if (count == 0) return 0;
  const uint64_t top = word << (64 - offset - count);
  return is_signed(scalar) ? static_cast<uint64_t>(static_cast<int64_t>(top) >> (64 - count)) : top >> (64 - count);
}

uint64_t dot4(bool with_sign, uint64_t a, uint64_t b) {
  const Scalar scalar = with_sign ? Scalar::I32 : Scalar::U32;
  uint64_t sum = 0;
  for (uint64_t at = 0; at < 32; at += 8) sum += extract_bits(scalar, a, at, 8) * extract_bits(scalar, b, at, 8);
  return sum;
}

/// Integers and bools; the caller wraps the result.
uint64_t integer_component(Op op, Scalar scalar, uint64_t a, uint64_t b, uint64_t c) {
  const bool with_sign = is_signed(scalar);
  const auto ordered = [&](Op how, uint64_t left, uint64_t right) {
    return with_sign ? compare(how, to_integer(scalar, left), to_integer(scalar, right)) : compare(how, left, right);
  };
  const auto less = [&](uint64_t left, uint64_t right) { return *ordered(Op::Less, left, right); };
  if (const auto truth = ordered(op, a, b)) return *truth ? 1 : 0;
  const int64_t x = to_integer(scalar, a);
  const int64_t y = to_integer(scalar, b);
  switch (op) {
    case Op::Negate: return 0 - a;
    case Op::Not: return ~a;
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide:
      if (b == 0) return a;
      if (!with_sign) return a / b;
      return y == -1 ? 0 - a : x / y;
    case Op::Remainder:
      if (b == 0) return 0;
      if (!with_sign) return a % b;
      return y == -1 ? 0 : x % y;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::ShiftLeft: return a << (b % width_of(scalar));
    case Op::ShiftRight: return with_sign ? x >> (b % width_of(scalar)) : a >> (b % width_of(scalar));
    case Op::Abs: return less(a, 0) ? 0 - a : a;
    case Op::Sign: return less(a, 0) ? UINT64_MAX : std::min<uint64_t>(a, 1);
    case Op::Min: return std::min(a, b, less);
    case Op::Max: return std::max(a, b, less);
    case Op::Clamp: return std::min(std::max(a, b, less), c, less);
    case Op::ExtractBits: return extract_bits(scalar, a, b, c);
    case Op::Dot4U8: return dot4(false, a, b);
    case Op::Dot4I8: return dot4(true, a, b);
    case Op::CountOnes: return std::popcount(a);
    case Op::LeadingZeros: return std::countl_zero(static_cast<uint32_t>(a));
    case Op::TrailingZeros: return std::countr_zero(static_cast<uint32_t>(a));
    case Op::ReverseBits: {
      uint64_t reversed = 0;
      for (uint32_t bit = 0; bit < 32; ++bit) reversed |= ((a >> bit) & 1) << (31 - bit);
      return reversed;
    }
    default: bug("cannot evaluate {} on {}", info(op).name, name_of(scalar));
  }
}

uint64_t convert(Scalar from, Scalar to, uint64_t bits) {
  if (is_float(from) || to == Scalar::Bool || to == Scalar::F16) return from_number(to, to_number(from, bits));
  const int64_t extended = to_integer(from, bits);
  if (!is_float(to)) return wrap(to, extended);
  // Straight to f32: by way of a double, a 64-bit integer would be rounded twice.
  return from_number(to, is_signed(from) ? static_cast<float>(extended) : static_cast<float>(bits));
}

Literal bitcast(const Literal& from, Literal to) {
  const uint32_t from_bytes = bytes_of(from.scalar);
  const uint32_t to_bytes = bytes_of(to.scalar);
  for (uint32_t at = 0; at < to_bytes * to.count; ++at) {
    const uint64_t byte = (from.bits[at / from_bytes] >> (at % from_bytes * 8)) & 0xFF;
    to.bits[at / to_bytes] |= byte << (at % to_bytes * 8);
  }
  return to;
}

uint64_t dot(const Literal& a, const Literal& b) {
  const auto step = [&](Op op, uint64_t x, uint64_t y) {
    return is_float(a.scalar) ? float_component(op, a.scalar, x, y, 0)
                              : wrap(a.scalar, integer_component(op, a.scalar, x, y, 0));
  };
  uint64_t sum = step(Op::Multiply, a.bits[0], b.bits[0]);
  for (uint32_t i = 1; i < a.count; ++i) sum = step(Op::Add, sum, step(Op::Multiply, a.bits[i], b.bits[i]));
  return sum;
}

uint64_t length(const Literal& a) { return float_component(Op::Sqrt, a.scalar, dot(a, a), 0, 0); }

/// One component of the result. A scalar operand serves every component.
uint64_t component(Op op, std::span<const Literal> operands, Scalar result, uint32_t i) {
  const Literal& a = operands[0];
  const auto at = [&](size_t n) { return n < operands.size() ? operands[n].bits[operands[n].count == 1 ? 0 : i] : 0; };
  const std::span whole = std::span(a.bits).first(a.count);
  switch (op) {
    case Op::Convert: return convert(a.scalar, result, at(0));
    case Op::Select: return at(0) != 0 ? at(1) : at(2);
    case Op::All: return std::ranges::contains(whole, uint64_t{0}) ? 0 : 1;
    case Op::Any: return std::ranges::contains(whole, uint64_t{1}) ? 1 : 0;
    case Op::UnpackHalf2: return convert(Scalar::F16, Scalar::F32, (at(0) >> (16 * i)) & 0xFFFF);
    case Op::PackHalf2:
      return convert(Scalar::F32, Scalar::F16, a.bits[0]) | (convert(Scalar::F32, Scalar::F16, a.bits[1]) << 16);
    case Op::Dot: return dot(a, operands[1]);
    case Op::Length: return length(a);
    case Op::Distance: return length(evaluate(Op::Subtract, operands, a.scalar, a.count));
    case Op::Normalize: return float_component(Op::Divide, a.scalar, at(0), length(a), 0);
    case Op::Cross: {
      const uint32_t j = (i + 1) % 3;
      const uint32_t k = (i + 2) % 3;
      return ((real_at(a, j) * real_at(operands[1], k)) - (real_at(a, k) * real_at(operands[1], j))).bits();
    }
    default:
      if (is_float(a.scalar)) return float_component(op, a.scalar, at(0), at(1), at(2));
      return wrap(result, integer_component(op, a.scalar, at(0), at(1), at(2)));
  }
}

/// The fewest digits that a 16-bit float needs.
std::string narrow_float_text(Scalar scalar, uint64_t bits) {
  const double value = to_number(scalar, bits);
  for (int digits = 1; digits <= 5; ++digits) {
    const double rounded = std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
    // A whole number is written in full, as 2052 and never as 2050.
    if (value != std::trunc(value) && from_number(scalar, rounded) == bits) return fmt::format("{}", rounded);
  }
  return fmt::format("{}", static_cast<float>(value));
}

}  // namespace

bool can_evaluate(Op op) {
  if (op == Op::Convert || op == Op::Bitcast || op == Op::Select) return true;
  const OpInfo& about = info(op);
  return !about.operands().empty() && (about.traits & (kReads | kWrites | kVaries | kSubgroup)) == 0;
}

Literal evaluate(Op op, std::span<const Literal> operands, Scalar result, uint32_t count) {
  Literal value{.scalar = result, .count = count};
  if (op == Op::Bitcast) return bitcast(operands[0], value);
  for (uint32_t i = 0; i < count; ++i) value.bits[i] = component(op, operands, result, i);
  return value;
}

std::optional<Literal> literal_of(const Module& module, ValueId value) {
  const Value& made = module[value];
  const Type& type = module[made.type];
  Literal literal{.scalar = type.scalar, .count = type.count};
  if (made.op == Op::Constant) {
    literal.bits[0] = made.immediate;
    return literal;
  }
  if (made.op != Op::Construct || !type.is_scalar_or_vector()) return std::nullopt;
  for (uint32_t i = 0; i < type.count && !made.operands.empty(); ++i) {
    const auto bits = module.constant_bits(made.operands[made.operands.size() == 1 ? 0 : i]);
    if (!bits) return std::nullopt;
    literal.bits[i] = *bits;
  }
  return literal;
}

double to_number(Scalar scalar, uint64_t bits) {
  switch (scalar) {
    case Scalar::F32: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case Scalar::F16: return Half{static_cast<uint16_t>(bits)}.value();
    case Scalar::BF16: return BFloat16{static_cast<uint16_t>(bits)}.value();
    default: return is_signed(scalar) ? static_cast<double>(to_integer(scalar, bits)) : static_cast<double>(bits);
  }
}

uint64_t from_number(Scalar scalar, double value) {
  switch (scalar) {
    case Scalar::Bool: return value != 0 ? 1 : 0;
    case Scalar::F32: return std::bit_cast<uint32_t>(static_cast<float>(value));
    case Scalar::F16: return Half::from(value).bits;
    case Scalar::BF16: return BFloat16::from(static_cast<float>(value)).bits;
    default: break;
  }
  if (std::isnan(value)) return 0;
  const uint32_t magnitude_bits = width_of(scalar) - (is_signed(scalar) ? 1 : 0);
  const double limit = std::ldexp(1.0, static_cast<int>(magnitude_bits));
  if (value >= limit) return UINT64_MAX >> (64 - magnitude_bits);
  if (is_signed(scalar)) return wrap(scalar, static_cast<int64_t>(std::max(value, -limit)));
  return static_cast<uint64_t>(std::max(value, 0.0));
}

int64_t to_integer(Scalar scalar, uint64_t bits) {
  return scalar == Scalar::I32 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
}

std::string to_text(Scalar scalar, uint64_t bits) {
  if (scalar == Scalar::Bool) return bits != 0 ? "true" : "false";
  if (is_signed(scalar)) return fmt::to_string(to_integer(scalar, bits));
  if (is_integer(scalar)) return fmt::to_string(bits);
  const auto value = static_cast<float>(to_number(scalar, bits));
  if (std::isnan(value)) return "nan";
  return scalar == Scalar::F32 ? fmt::format("{}", value) : narrow_float_text(scalar, bits);
}

}  // namespace spate::ir
