#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/ir/op.hpp"

namespace spate::targets::text {

/// Tightest first.
enum class Precedence : uint8_t { Postfix, Unary, Product, Sum, Shift, Comparison, Bitwise, Logical, Conditional };

/// Text that knows when it needs parentheses. The rules are WGSL's, which C++ reads the same way: shifts and bitwise
/// operators mix with nothing else, nor do `&&` and `||` with each other.
struct Expression {
  std::string text;
  Precedence precedence = Precedence::Postfix;
  std::string_view symbol;  ///< Of the outermost binary operator.
};
using Expressions = std::vector<Expression>;

/// The operator that both languages write for a unary or binary operation on that scalar; otherwise empty.
std::string_view symbol_of(ir::Op op, Scalar operand);

Expression unary(std::string_view symbol, const Expression& operand);
Expression binary(const Expression& left, std::string_view symbol, const Expression& right);
/// With one operand or two.
Expression operate(std::string_view symbol, const Expressions& operands);
Expression conditional(const Expression& condition, const Expression& if_true, const Expression& if_false);
Expression member(const Expression& whole, std::string_view name);
Expression subscript(const Expression& whole, const Expression& index);
Expression call(std::string_view function, const Expressions& arguments);
std::string comma_separated(const Expressions& items);

/// "x", "y", "z" or "w".
std::string_view component_name(uint64_t index);

/// Masks and other bit patterns in hexadecimal, the rest in decimal.
Expression unsigned_literal(uint64_t value, std::string_view suffix);
Expression signed_literal(int64_t value, std::string_view suffix);
/// A finite number, in digits that give it back whether they are read as an f32 or through an f64.
Expression float_literal(float value, std::string_view suffix);
/// The same with every digit, for a type that readers round to differently.
Expression exact_literal(double value, std::string_view suffix);

}  // namespace spate::targets::text
