#include "spate/dsl/eval/number.hpp"

#include <algorithm>
#include <vector>

#include "spate/compiler/base/fail.hpp"

namespace spate::dsl {
namespace {

using ir::Op;

uint32_t width_of(Scalar type) { return bytes_of(type) * 8; }

std::optional<Wide> product(Wide a, Wide b) {
  Wide result = 0;
  return __builtin_mul_overflow(a, b, &result) ? std::nullopt : std::optional(result);
}

std::optional<Wide> compute_exactly(Op op, Wide a, Wide b, Wide c) {
  constexpr Wide kPastEveryBit = 65;
  switch (op) {
    case Op::Negate: return -a;
    case Op::Not: return ~a;
    case Op::Abs: return a < 0 ? -a : a;
    case Op::Sign: return std::clamp<Wide>(a, -1, 1);
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return product(a, b);
    case Op::Divide: return b == 0 ? a : a / b;
    case Op::Remainder: return b == 0 ? 0 : a % b;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::ShiftLeft: return b < 0 ? std::nullopt : product(a, Wide{1} << std::min(b, kPastEveryBit));
    case Op::ShiftRight: return b < 0 ? std::nullopt : std::optional(a >> std::min(b, kPastEveryBit));
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::Clamp: return std::min(std::max(a, b), c);
    default: bug("{} has no meaning on abstract integers", ir::info(op).name);
  }
}

/// None unless one operand is settled and i32 holds the rest.
std::optional<int32_t> compute_settled(Op op, std::span<const Integer> operands) {
  if (std::ranges::none_of(operands, [](const Integer& operand) { return operand.settled.has_value(); })) return {};
  std::vector<ir::Literal> literals;
  for (const Integer& operand : operands) {
    if (!fits(operand.alone(), Scalar::I32)) return std::nullopt;
    literals.push_back(literal_from(operand.alone(), Scalar::I32));
  }
  if (op == Op::ShiftLeft || op == Op::ShiftRight) literals.back().scalar = Scalar::U32;
  return static_cast<int32_t>(ir::evaluate(op, literals, Scalar::I32, 1).bits[0]);
}

Integer::Origin origin_of(Op op, std::span<const Integer> operands) {
  if (op == Op::Negate) return operands[0].origin;
  const bool is_bitwise = op == Op::And || op == Op::Or || op == Op::Xor || op == Op::ShiftLeft;
  return op == Op::Not || is_bitwise ? Integer::Origin::BitPattern : Integer::Origin::Computed;
}

}  // namespace

Real Real::from(double value) {
  Real real;
  std::ranges::transform(kTypes, real.bits.begin(), [&](Scalar type) { return ir::from_number(type, value); });
  return real;
}

Real Real::from(const Integer& value) {
  const Real real = from(static_cast<double>(value.exact));
  return value.settled ? settle(real) : real;
}

ir::Literal Real::in(Scalar type) const {
  return {.scalar = type, .bits = {bits.at(std::ranges::find(kTypes, type) - kTypes.begin())}};
}

Integer settle(Integer value) {
  if (!value.settled && fits(value.exact, Scalar::I32)) value.settled = static_cast<int32_t>(value.exact);
  return value;
}

Real settle(const Real& value) {
  Real real = Real::from(ir::to_number(Scalar::F32, value.bits[0]));
  real.settled = true;
  return real;
}

bool fits(Wide value, Scalar type) {
  const Wide count = Wide{1} << width_of(type);
  return is_signed(type) ? value >= -count / 2 && value < count / 2 : value >= 0 && value < count;
}

bool fits_bits(Wide value, Scalar type) {
  const Wide count = Wide{1} << width_of(type);
  return value >= -count / 2 && value < count;
}

ir::Literal literal_from(Wide value, Scalar type) {
  if (type == Scalar::Bool) return literal_from(value != 0);
  if (is_float(type)) return {.scalar = type, .bits = {ir::from_number(type, static_cast<double>(value))}};
  return {.scalar = type, .bits = {static_cast<uint64_t>(value & ((Wide{1} << width_of(type)) - 1))}};
}

ir::Literal literal_from(bool value) { return {.scalar = Scalar::Bool, .bits = {value ? 1U : 0U}}; }

Wide value_of(const ir::Literal& literal) {
  return is_signed(literal.scalar) ? Wide{ir::to_integer(literal.scalar, literal.bits[0])} : Wide{literal.bits[0]};
}

std::string to_text(Wide value) { return fmt::format("{}", value); }

bool stays_integer(Op op) {
  constexpr std::array kOps{Op::Negate,    Op::Not,        Op::Abs,       Op::Sign, Op::Add,  Op::Subtract,
                            Op::Multiply,  Op::Divide,     Op::Remainder, Op::And,  Op::Or,   Op::Xor,
                            Op::ShiftLeft, Op::ShiftRight, Op::Min,       Op::Max,  Op::Clamp};
  return std::ranges::contains(kOps, op);
}

std::optional<Integer> compute(Op op, std::span<const Integer> operands) {
  const auto operand = [&](size_t at) { return at < operands.size() ? operands[at].exact : 0; };
  const std::optional<Wide> exact = compute_exactly(op, operand(0), operand(1), operand(2));
  const std::optional<int32_t> settled = compute_settled(op, operands);
  const bool is_held = exact && fits_bits(*exact, Scalar::U64);
  if (!is_held && !settled) return std::nullopt;
  return Integer{is_held ? *exact : *settled, origin_of(op, operands), settled};
}

bool compare(Op op, Wide left, Wide right) {
  switch (op) {
    case Op::Equal: return left == right;
    case Op::NotEqual: return left != right;
    case Op::Less: return left < right;
    case Op::LessEqual: return left <= right;
    case Op::Greater: return left > right;
    case Op::GreaterEqual: return left >= right;
    default: bug("{} is no comparison", ir::info(op).name);
  }
}

Real compute(Op op, std::span<const Real> operands) {
  Real result;
  std::vector<ir::Literal> literals(operands.size());
  for (size_t at = 0; at < Real::kTypes.size(); ++at) {
    const Scalar type = Real::kTypes[at];
    std::ranges::transform(operands, literals.begin(), [&](const Real& operand) { return operand.in(type); });
    result.bits[at] = ir::evaluate(op, literals, type, 1).bits[0];
  }
  return std::ranges::any_of(operands, &Real::settled) ? settle(result) : result;
}

}  // namespace spate::dsl
