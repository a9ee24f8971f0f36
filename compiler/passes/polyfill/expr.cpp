#include "spate/compiler/passes/polyfill/expr.hpp"

#include <ranges>

namespace spate::passes::polyfill {

using ir::Op;

Expr::Expr(ir::ValueId value) : Expr(Node{.built = value}) {}
Expr::Expr(double number) : Expr(Node{.number = number}) {}
Expr::Expr(Node node) : node_(std::make_shared<Node>(std::move(node))) {}

Expr Expr::operator[](uint32_t index) const { return apply(Op::Extract, {*this, to(Scalar::U32, index)}); }

Expr Polyfill::operator()(std::vector<Expr> arguments) const {
  return Expr(Expr::Node{.op = Op::Call, .operands = std::move(arguments), .callee = this});
}

Expr apply(Op op, std::vector<Expr> operands) { return Expr(Expr::Node{.op = op, .operands = std::move(operands)}); }

Expr native(const Expr& expr) {
  expr.node().native = true;
  return expr;
}

Expr exact(const Expr& expr) {
  expr.node().exact = true;
  return expr;
}

Expr to(Scalar scalar, const Expr& value) {
  return Expr(Expr::Node{.op = Op::Convert, .operands = {value}, .scalar = scalar});
}

Expr as(Scalar scalar, const Expr& value) {
  return Expr(Expr::Node{.op = Op::Bitcast, .operands = {value}, .scalar = scalar});
}

Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  return apply(Op::Select, {condition, if_true, if_false});
}

Expr vector_of(std::vector<Expr> components) { return apply(Op::Construct, std::move(components)); }

Expr polynomial(const Expr& x, std::initializer_list<double> coefficients) {
  Expr sum = *std::rbegin(coefficients);
  for (const double coefficient : coefficients | std::views::reverse | std::views::drop(1)) sum = sum * x + coefficient;
  return sum;
}

Expr operator-(const Expr& a) { return apply(Op::Negate, {a}); }
Expr operator!(const Expr& a) { return apply(Op::Not, {a}); }
Expr operator~(const Expr& a) { return apply(Op::Not, {a}); }
Expr operator+(const Expr& a, const Expr& b) { return apply(Op::Add, {a, b}); }
Expr operator-(const Expr& a, const Expr& b) { return apply(Op::Subtract, {a, b}); }
Expr operator*(const Expr& a, const Expr& b) { return apply(Op::Multiply, {a, b}); }
Expr operator/(const Expr& a, const Expr& b) { return apply(Op::Divide, {a, b}); }
Expr operator%(const Expr& a, const Expr& b) { return apply(Op::Remainder, {a, b}); }
Expr operator&(const Expr& a, const Expr& b) { return apply(Op::And, {a, b}); }
Expr operator|(const Expr& a, const Expr& b) { return apply(Op::Or, {a, b}); }
Expr operator^(const Expr& a, const Expr& b) { return apply(Op::Xor, {a, b}); }
Expr operator<<(const Expr& a, const Expr& b) { return apply(Op::ShiftLeft, {a, b}); }
Expr operator>>(const Expr& a, const Expr& b) { return apply(Op::ShiftRight, {a, b}); }
Expr operator==(const Expr& a, const Expr& b) { return apply(Op::Equal, {a, b}); }
Expr operator!=(const Expr& a, const Expr& b) { return apply(Op::NotEqual, {a, b}); }
Expr operator<(const Expr& a, const Expr& b) { return apply(Op::Less, {a, b}); }
Expr operator<=(const Expr& a, const Expr& b) { return apply(Op::LessEqual, {a, b}); }
Expr operator>(const Expr& a, const Expr& b) { return apply(Op::Greater, {a, b}); }
Expr operator>=(const Expr& a, const Expr& b) { return apply(Op::GreaterEqual, {a, b}); }
Expr operator&&(const Expr& a, const Expr& b) { return apply(Op::And, {a, b}); }
Expr operator||(const Expr& a, const Expr& b) { return apply(Op::Or, {a, b}); }

Expr abs(const Expr& x) { return apply(Op::Abs, {x}); }
Expr min(const Expr& a, const Expr& b) { return apply(Op::Min, {a, b}); }
Expr max(const Expr& a, const Expr& b) { return apply(Op::Max, {a, b}); }
Expr clamp(const Expr& x, const Expr& low, const Expr& high) { return min(max(x, low), high); }
Expr floor(const Expr& x) { return apply(Op::Floor, {x}); }
Expr round(const Expr& x) { return apply(Op::Round, {x}); }
Expr trunc(const Expr& x) { return apply(Op::Trunc, {x}); }
Expr sqrt(const Expr& x) { return apply(Op::Sqrt, {x}); }

}  // namespace spate::passes::polyfill
