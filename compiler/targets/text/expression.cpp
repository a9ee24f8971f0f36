#include "spate/compiler/targets/text/expression.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include <fmt/format.h>

namespace spate::targets::text {
namespace {

using ir::Op;

Precedence precedence_of(std::string_view symbol) {
  if (symbol == "*" || symbol == "/" || symbol == "%") return Precedence::Product;
  if (symbol == "+" || symbol == "-") return Precedence::Sum;
  if (symbol == "<<" || symbol == ">>") return Precedence::Shift;
  if (symbol == "&" || symbol == "|" || symbol == "^") return Precedence::Bitwise;
  if (symbol == "&&" || symbol == "||") return Precedence::Logical;
  return Precedence::Comparison;
}

/// The loosest operand that an operator takes without parentheses.
Precedence loosest_operand(Precedence of) {
  switch (of) {
    case Precedence::Sum: return Precedence::Product;
    case Precedence::Comparison: return Precedence::Sum;
    case Precedence::Logical: return Precedence::Comparison;
    default: return Precedence::Unary;
  }
}

std::string within(const Expression& expression, Precedence loosest) {
  return expression.precedence <= loosest ? expression.text : fmt::format("({})", expression.text);
}

Expression number(std::string digits, std::string_view suffix) {
  const Precedence precedence = digits.starts_with('-') ? Precedence::Unary : Precedence::Postfix;
  return {std::move(digits.append(suffix)), precedence};
}

Expression with_point(std::string digits, std::string_view suffix) {
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return number(std::move(digits), suffix);
}

}  // namespace

std::string_view symbol_of(Op op, Scalar operand) {
  const bool logical = operand == Scalar::Bool;
  switch (op) {
    case Op::Not: return logical ? "!" : "~";
    case Op::Add: return "+";
    case Op::Negate:
    case Op::Subtract: return "-";
    case Op::Multiply: return "*";
    case Op::Divide: return "/";
    case Op::Remainder: return "%";
    case Op::And: return logical ? "&&" : "&";
    case Op::Or: return logical ? "||" : "|";
    case Op::Xor: return logical ? "!=" : "^";
    case Op::ShiftLeft: return "<<";
    case Op::ShiftRight: return ">>";
    case Op::Equal: return "==";
    case Op::NotEqual: return "!=";
    case Op::Less: return "<";
    case Op::LessEqual: return "<=";
    case Op::Greater: return ">";
    case Op::GreaterEqual: return ">=";
    default: return {};
  }
}

Expression unary(std::string_view symbol, const Expression& operand) {
  return {fmt::format("{}{}", symbol, within(operand, Precedence::Postfix)), Precedence::Unary};
}

Expression binary(const Expression& left, std::string_view symbol, const Expression& right) {
  const Precedence precedence = precedence_of(symbol);
  const Precedence loosest = loosest_operand(precedence);
  const bool chains = precedence <= Precedence::Sum ? left.precedence == precedence
                                                    : precedence >= Precedence::Bitwise && left.symbol == symbol;
  return {fmt::format("{} {} {}", chains ? left.text : within(left, loosest), symbol, within(right, loosest)),
          precedence, symbol};
}

Expression operate(std::string_view symbol, const Expressions& operands) {
  return operands.size() == 1 ? unary(symbol, operands[0]) : binary(operands[0], symbol, operands[1]);
}

Expression conditional(const Expression& condition, const Expression& if_true, const Expression& if_false) {
  return {fmt::format("{} ? {} : {}", within(condition, Precedence::Logical), within(if_true, Precedence::Logical),
                      if_false.text),
          Precedence::Conditional};
}

Expression member(const Expression& whole, std::string_view name) {
  return {fmt::format("{}.{}", within(whole, Precedence::Postfix), name)};
}

Expression subscript(const Expression& whole, const Expression& index) {
  return {fmt::format("{}[{}]", within(whole, Precedence::Postfix), index.text)};
}

Expression call(std::string_view function, const Expressions& arguments) {
  return {fmt::format("{}({})", function, comma_separated(arguments))};
}

std::string comma_separated(const Expressions& items) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    const Expression& item = items[i];
    // WGSL reads `a < b, c > d` as a template list.
    const bool opens_list = i + 1 < items.size() &&
                            (item.symbol == "<" || (item.precedence == Precedence::Logical && item.text.contains('<')));
    text += opens_list ? within(item, Precedence::Postfix) : item.text;
    if (i + 1 < items.size()) text += ", ";
  }
  return text;
}

std::string_view component_name(uint64_t index) { return std::string_view("xyzw").substr(index, 1); }

Expression unsigned_literal(uint64_t value, std::string_view suffix) {
  const bool round = value % 1000 == 0 || (std::has_single_bit(value) && value < (1U << 24));
  return number(value > 65535 && !round ? fmt::format("{:#x}", value) : fmt::to_string(value), suffix);
}

Expression signed_literal(int64_t value, std::string_view suffix) { return number(fmt::to_string(value), suffix); }

Expression float_literal(float value, std::string_view suffix) {
  std::string digits = fmt::to_string(value);
  double wide = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), wide);
  const bool comes_back = std::abs(wide) <= std::numeric_limits<float>::max() && static_cast<float>(wide) == value;
  return comes_back && std::fpclassify(value) != FP_SUBNORMAL ? with_point(std::move(digits), suffix)
                                                              : exact_literal(value, suffix);
}

Expression exact_literal(double value, std::string_view suffix) { return with_point(fmt::to_string(value), suffix); }

}  // namespace spate::targets::text
