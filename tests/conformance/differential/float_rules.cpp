#include "float_rules.hpp"

namespace spate::test::differential {
namespace {

using ir::Op;

bool never_rounds(const ir::OpInfo& op) {
  switch (op.op) {
    case Op::Negate:
    case Op::Abs:
    case Op::Sign:
    case Op::Min:
    case Op::Max:
    case Op::Clamp:
    case Op::Floor:
    case Op::Ceil:
    case Op::Round:
    case Op::Trunc:
    case Op::Step: return true;
    default: return op.result() == 'B';
  }
}

/// One step takes any operands, as only its result can be subnormal. Several take those that keep each step normal.
FloatRule exact_rule(const ir::OpInfo& op, Scalar scalar) {
  switch (op.op) {
    case Op::Mod:
    case Op::Smoothstep:
    case Op::Distance: return {{scalar == Scalar::F16 ? "$c" : "$m"}, true};
    case Op::Mix:
    case Op::Dot:
    case Op::Cross:
    case Op::Length:
    case Op::Normalize: return {{"$m"}, true};
    default: return {{"$x"}, true};
  }
}

/// The bounds are those of docs/semantics.md at the worst operand, plus the interpreter's own rounding.
FloatRule default_rule(const ir::OpInfo& op, Scalar scalar) {
  // A bf16 is an f32 result, rounded.
  const auto within = [&](double ulps, double floor = 0) {
    return Tolerance{scalar == Scalar::BF16 ? 1 : ulps, floor};
  };
  switch (op.op) {
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::Fma: return {{"$c"}};
    case Op::Remainder: return {{"$x"}, true};
    case Op::Divide: return {{"$x", "$m"}, true, within(3)};
    case Op::InverseSqrt:
    case Op::Atan2: return {{"$z"}, true, within(8)};
    case Op::Log:
    case Op::Log2: return {{"$x"}, true, within(5, 1)};
    case Op::Exp:
    case Op::Exp2:
    case Op::Sinh:
    case Op::Cosh: return {{"$e"}, true, within(39)};
    case Op::Pow: return {{"$m", "$c"}, true, within(56)};
    case Op::Sqrt: return {{"$x"}, true, within(5)};
    // A quotient that is a place out would move the floor by a whole one.
    case Op::Mod: return {{"$c", "$T(select($b, 2.0, -0.5))"}, true, kSumTolerance};
    case Op::Smoothstep: return {{"($m - 3)", "($m + 3)", "$m"}, true, kSumTolerance};
    default:
      return op.is(ir::kApproximate) ? FloatRule{{"$x"}, true, within(8)} : FloatRule{{"$m"}, true, kSumTolerance};
  }
}

}  // namespace

FloatRule float_rule(const ir::OpInfo& op, Scalar scalar, bool exact) {
  if (never_rounds(op)) return {};
  return exact ? exact_rule(op, scalar) : default_rule(op, scalar);
}

}  // namespace spate::test::differential
