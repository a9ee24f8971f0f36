#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "spate/dsl/syntax/limits.hpp"
#include "spate/dsl/syntax/parser.hpp"

namespace spate::dsl::syntax {
namespace {

using ir::Op;

struct BinaryOperator {
  std::string_view text;
  Op op;
  uint8_t precedence;
};

constexpr uint8_t kLastShortCircuit = 2;
constexpr uint8_t kComparison = 3;
constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({
    {"||", Op::Or, 1},
    {"&&", Op::And, kLastShortCircuit},
    {"==", Op::Equal, kComparison},
    {"!=", Op::NotEqual, kComparison},
    {"<", Op::Less, kComparison},
    {"<=", Op::LessEqual, kComparison},
    {">", Op::Greater, kComparison},
    {">=", Op::GreaterEqual, kComparison},
    {"|", Op::Or, 4},
    {"^", Op::Xor, 5},
    {"&", Op::And, 6},
    {"<<", Op::ShiftLeft, 7},
    {">>", Op::ShiftRight, 7},
    {"+", Op::Add, 8},
    {"-", Op::Subtract, 8},
    {"*", Op::Multiply, 9},
    {"/", Op::Divide, 9},
    {"%", Op::Remainder, 9},
});

const BinaryOperator* binary_operator(std::string_view text) {
  const auto* found = std::ranges::find(kBinaryOperators, text, &BinaryOperator::text);
  return found != kBinaryOperators.end() ? found : nullptr;
}

}  // namespace

Expression* Parser::expression(Allowed allowed) {
  const Restore place(allowed_, allowed);
  Expression* first = binary(0);
  if (!allowed.range || !accept("..", Role::Range)) return first;
  if (at("=")) expected("the range's end", "a range excludes its end; write `a..b + 1`");
  const Expression* end = binary(0);
  return make(join(first->span, end->span), Range{first, end});
}

Expression* Parser::named_value(std::string_view name, Allowed allowed) {
  Expression* value = expression(allowed);
  if (auto* code = std::get_if<Function>(&value->node)) code->name = name;
  if (auto* fields = std::get_if<Object>(&value->node)) fields->name = name;
  return value;
}

const Expression* Parser::type_annotation() {
  if (peek().kind != TokenKind::Name) expected("a type");
  const auto nested = nest();
  const Restore place(allowed_, {.brace = false});
  return postfix();
}

Expression* Parser::binary(int lowest, Expression* first) {
  if (first == nullptr) first = unary();
  Chain chain{.first = first};
  Span span = first->span;
  while (peek().kind == TokenKind::Symbol) {
    const BinaryOperator* found = binary_operator(peek().text);
    if (found == nullptr || found->precedence < lowest) break;
    tokens_[at_].precedence = found->precedence;
    const Token& token = take(Role::Binary);
    if (found->op == Op::Add && at("+") && peek().touches) expected("a value", "there is no `++`; write `+= 1`");
    if (token.starts_line && found->op == Op::Subtract) {
      diagnostics_.report({.severity = Severity::Warning,
                           .span = token.span,
                           .message = "this `-` subtracts from the line before",
                           .help = "end that line with the `-` if that is meant, or with `;` if it is not"});
    }
    const auto nested = nest();
    const Expression* operand = binary(found->precedence + 1);
    span = join(span, operand->span);
    chain.links.push_back({{found->op, {token.text, token.span}, found->precedence <= kLastShortCircuit}, operand});
  }
  if (at("as") && !peek().starts_line && peek(1).kind == TokenKind::Name && !peek(1).starts_line)
    expected("an operator", fmt::format("a conversion is written `{:.40}(x)`", peek(1).text));
  return chain.links.empty() ? first : make(span, std::move(chain));
}

std::optional<Operator> Parser::compound_assignment() const {
  const Token& token = peek();
  if (token.kind != TokenKind::Symbol || !token.text.ends_with('=')) return std::nullopt;
  const BinaryOperator* found = binary_operator(token.text.substr(0, token.text.size() - 1));
  if (found == nullptr || found->precedence <= kComparison) return std::nullopt;
  return Operator{found->op, {token.text, token.span}};
}

Expression* Parser::unary() {
  const auto nested = nest();
  if (!at("-") && !at("!")) return postfix();
  const Token& token = take(Role::Prefix);
  const Expression* operand = unary();
  const Operator which{token.text == "-" ? Op::Negate : Op::Not, {token.text, token.span}};
  return make(join(token.span, operand->span), Unary{which, operand});
}

Expression* Parser::postfix() {
  Expression* value = primary();
  for (;;) {
    if (accept(".")) {
      const Word name = word("a name after `.`");
      value = make(join(value->span, name.span), Member{value, name});
    } else if (at("(") && peek().touches) {
      tokens_[at_].role = Role::Postfix;
      Call call{value, expression_list(")")};
      value = make(join(value->span, last().span), std::move(call));
    } else if (at("[") && peek().touches) {
      const Span opener = take(Role::Postfix).span;
      const Expression* index = expression({});
      if (!at("]")) expected("`]`", "", {{opener, "to close this"}});
      value = make(join(value->span, take().span), Index{value, index});
    } else if (value->as<If>() == nullptr && value->as<Function>() == nullptr && at_derivation()) {
      value = object(value);
    } else {
      return value;
    }
  }
}

bool Parser::at_derivation() const {
  const Token& brace = peek();
  if (!at("{") || !allowed_.brace) return false;
  if (last().text == "}") return !brace.starts_line;
  if (last().text == ")") return brace.touches;
  if (last().kind != TokenKind::Name) return false;
  if (brace.touches || (last().text == "struct" && !brace.starts_line)) return true;
  if (last().text[0] < 'A' || last().text[0] > 'Z') return false;
  if (!brace.starts_line) return true;
  // After `let M = N`, the object that ends the file holds the kernels.
  const bool ends_file = brace.partner + 2 == tokens_.size();
  return allowed_.brace_on_next_line && !(in_top_level_let_ && ends_file && file_.kernels == nullptr);
}

Expression* Parser::primary() {
  const Token& token = peek();
  if (token.kind == TokenKind::Number || token.kind == TokenKind::String) return literal();
  if (at("true") || at("false")) return make(take().span, Boolean{token.text == "true"});
  if (at("if")) return conditional();
  if (at("fn")) return function(take().span);
  if (token.kind == TokenKind::Name && (at("self") || !is_keyword(token.text))) {
    return make(take().span, Name{token.text});
  }
  if (at("{") && allowed_.brace) return object(nullptr);
  if (at("[")) {
    List list{expression_list("]")};
    return make(join(token.span, last().span), std::move(list));
  }
  if (!accept("(")) expected("a value");
  Expression* inner = expression({.range = true});
  if (!at(")")) expected("`)`", "", {{token.span, "to close this"}});
  const Span& closer = take().span;
  if (closer.line == token.span.line && inner->as<Name>() == nullptr) inner->span = join(token.span, closer);
  return inner;
}

Expression* Parser::literal() {
  const Token& token = take();
  try {
    if (token.kind == TokenKind::Number) return make(token.span, number_of(token.text));
    return make(token.span, String{string_of(token.text)});
  } catch (const Error& error) {
    refuse({.span = token.span, .message = error.what()});
  }
}

void Parser::bracketed(std::string_view closer, const std::function<void()>& element) {
  const Span opener = take().span;
  for (skip_separators(); !accept(closer); skip_separators()) {
    const bool is_symbol = peek().kind == TokenKind::Symbol && !std::string_view("([{-!").contains(peek().text);
    const bool is_statement = at("let") || at("var") || at("for") || at("while") || at("return");
    if (is_symbol || is_statement || peek().kind == TokenKind::End) {
      expected(fmt::format("`{}`", closer), "", {{opener, "to close this"}});
    }
    tokens_[at_].starts_item = true;
    element();
  }
}

std::vector<const Expression*> Parser::expression_list(std::string_view closer) {
  std::vector<const Expression*> list;
  bracketed(closer, [&] { list.push_back(expression({})); });
  return list;
}

Expression* Parser::object(const Expression* base) {
  const Span opener = take(base != nullptr ? Role::Postfix : Role::Plain).span;
  Object made{.base = base};
  made.broken = !items([&] {
    if (accept("..", Role::Prefix)) {
      made.fields.push_back({.value = expression({})});
      return;
    }
    const Word name = word("a field's name");
    if (!accept(":")) expected(fmt::format("`:` after `{}`", name.text), "a field is written `name: value`");
    if (peek().kind == TokenKind::Name && peek(1).text == ":") expected(fmt::format("a value for `{}`", name.text));
    made.fields.push_back({name, named_value(name.text, {})});
  });
  made.broken |= peek().mended;
  made.end = take().span;
  return make(base != nullptr ? base->span : opener, std::move(made));
}

Expression* Parser::function(const Span& keyword) {
  const uint32_t mistakes = mistakes_;
  Function made;
  if (!at("(")) expected("`(` after `fn`", "a function is written `fn(a, b) { ... }`, and named by a `let` or a field");
  tokens_[at_].role = Role::Postfix;
  bracketed(")", [&] {
    const Word name = new_name("a parameter's name or `)`");
    if (made.parameters.size() == limits::kParameters) {
      refuse({.span = name.span, .message = fmt::format("a function has at most {} parameters", limits::kParameters)});
    }
    for (const Function::Parameter& earlier : made.parameters) {
      if (earlier.name.text != name.text || name.text == "_") continue;
      refuse({.span = name.span, .message = fmt::format("two parameters are called `{}`", name.text)});
    }
    made.parameters.push_back({name, accept(":") ? type_annotation() : nullptr});
  });
  made.span = join(keyword, last().span);
  if (accept("->")) made.result = type_annotation();
  made.body = block("to start the function's body");
  made.broken = mistakes_ != mistakes;
  const Span span = made.span;
  return make(span, std::move(made));
}

Expression* Parser::conditional() {
  const auto nested = nest();
  const Span keyword = take().span;
  If made{.condition = expression({.brace = false})};
  made.then = block("after the condition");
  if (at(";") && (peek(1).text == "else" || peek(1).text == "elif")) take();
  if (at("elif") || accept("else")) {
    if (at("if") || at("elif")) {
      const Expression* rest = conditional();
      made.otherwise = Block{{&file_.statements.emplace_back(rest->span, rest)}, last().span};
    } else {
      made.otherwise = block("or `if` after `else`");
    }
  }
  const Span span = join(keyword, made.condition->span);
  return make(span, std::move(made));
}

}  // namespace spate::dsl::syntax
