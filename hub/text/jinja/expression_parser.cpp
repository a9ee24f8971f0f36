#include "spate/hub/text/jinja/expression_parser.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "spate/hub/text/jinja/error.hpp"

namespace spate::hub::jinja {
namespace {

using Form = Expression::Kind;

constexpr uint32_t kMostNesting = 64;
constexpr uint32_t kMostHeight = 200;

}  // namespace

ExpressionParser::Nested::Nested(ExpressionParser& parser) : parser_(parser) {
  if (++parser.depth_ > kMostNesting) {
    throw TemplateError(parser.peek().span, fmt::format("this nests more than {} deep", kMostNesting));
  }
}

const Lexeme& ExpressionParser::peek(size_t ahead) const {
  return lexemes_[std::min(position_ + ahead, lexemes_.size() - 1)];
}

const Lexeme& ExpressionParser::next() {
  const Lexeme& current = peek();
  ++position_;
  return current;
}

bool ExpressionParser::at(std::string_view word, size_t ahead) const {
  const Lexeme& lexeme = peek(ahead);
  return (lexeme.kind == Lexeme::Kind::Name || lexeme.kind == Lexeme::Kind::Symbol) && lexeme.text == word;
}

const Lexeme* ExpressionParser::take_any(std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return at(word); }) ? &next() : nullptr;
}

bool ExpressionParser::take(std::string_view word) { return take_any({word}) != nullptr; }

void ExpressionParser::expect(std::string_view word) {
  if (!take(word)) unexpected(fmt::format("'{}'", word));
}

const Lexeme& ExpressionParser::expect(Lexeme::Kind kind, std::string_view description) {
  if (peek().kind != kind) unexpected(description);
  return next();
}

void ExpressionParser::unexpected(std::string_view wanted) const {
  throw TemplateError(peek().span, fmt::format("expected {}, found '{:.40}'", wanted, peek().text));
}

Expression ExpressionParser::literal(const Span& span, Value value) {
  return {.span = span, .literal = std::move(value)};
}

void ExpressionParser::attach(Expression& parent, Expression operand) {
  parent.height = std::max(parent.height, operand.height + 1);
  if (parent.height > kMostHeight) {
    throw TemplateError(parent.span, fmt::format("this expression is more than {} operations deep", kMostHeight));
  }
  parent.operands.push_back(std::move(operand));
}

Expression ExpressionParser::tuple(bool with_conditional) {
  const auto item = [&] { return with_conditional ? expression() : disjunction(); };
  const Span span = peek().span;
  Expression first = item();
  if (!at(",")) return first;
  Expression result = node(Form::Tuple, span, "", std::move(first));
  while (take(",") && !at(")") && peek().kind != Lexeme::Kind::Close) attach(result, item());
  return result;
}

Expression ExpressionParser::expression() {
  const Nested nested(*this);
  Expression value = disjunction();
  while (const Lexeme* word = take_any({"if"})) {
    Expression condition = disjunction();
    Expression otherwise =
        take("else") ? expression() : literal(word->span, Value::Undefined{"this 'if' has no 'else'"});
    value = node(Form::Conditional, word->span, "", std::move(value), std::move(condition), std::move(otherwise));
  }
  return value;
}

Expression ExpressionParser::disjunction() {
  Expression value = conjunction();
  while (const Lexeme* word = take_any({"or"})) value = node(Form::Or, word->span, "", std::move(value), conjunction());
  return value;
}

Expression ExpressionParser::conjunction() {
  Expression value = negation();
  while (const Lexeme* word = take_any({"and"})) value = node(Form::And, word->span, "", std::move(value), negation());
  return value;
}

Expression ExpressionParser::negation() {
  const Lexeme* word = take_any({"not"});
  if (word == nullptr) return comparison();
  const Nested nested(*this);
  return node(Form::Not, word->span, "", negation());
}

Expression ExpressionParser::comparison() {
  Expression value = arithmetic(0);
  for (bool chained = false;; chained = true) {
    const bool negated = at("in", 1) && take("not");
    const Lexeme* op = take_any({"==", "!=", "<", "<=", ">", ">=", "in"});
    if (op == nullptr) return value;
    if (!chained) value = node(Form::Compare, op->span, "", std::move(value));
    attach(value, node(Form::Keyword, op->span, negated ? "not in" : op->text, arithmetic(0)));
  }
}

Expression ExpressionParser::arithmetic(size_t level) {
  // From the loosest to the tightest.
  static const std::initializer_list<std::string_view> kLevels[] = {{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}};
  if (level == std::size(kLevels)) return with_filters(unary());
  Expression value = arithmetic(level + 1);
  while (const Lexeme* op = take_any(kLevels[level])) {
    value = node(Form::Calculate, op->span, op->text, std::move(value), arithmetic(level + 1));
  }
  return value;
}

Expression ExpressionParser::unary() {
  const Lexeme* sign = take_any({"-", "+"});
  if (sign == nullptr) return with_postfixes(primary());
  const Nested nested(*this);
  return node(Form::Calculate, sign->span, sign->text, literal(sign->span, 0), unary());
}

Expression ExpressionParser::with_filters(Expression value) {
  while (const Lexeme* op = take_any({"|", "is"}))
    value = op->text == "|" ? filter(std::move(value)) : test(std::move(value));
  return value;
}

Expression ExpressionParser::filter(Expression value) {
  const Lexeme& name = expect(Lexeme::Kind::Name, "a filter");
  return with_arguments(node(Form::Filter, name.span, name.text, std::move(value)));
}

Expression ExpressionParser::test(Expression value) {
  using enum Lexeme::Kind;
  const bool negated = take("not");
  const Lexeme& name = expect(Name, "a test");
  Expression result = node(Form::Test, name.span, name.text, std::move(value));
  const Lexeme::Kind kind = peek().kind;
  const bool is_word = kind == Name && !at("else") && !at("or") && !at("and") && !at("if");
  if (is_word || kind == String || kind == Integer || kind == Float || at("[") || at("{")) {
    attach(result, with_postfixes(primary()));
  } else {
    result = with_arguments(std::move(result));
  }
  return negated ? node(Form::Not, name.span, "", std::move(result)) : std::move(result);
}

Expression ExpressionParser::with_postfixes(Expression value) {
  for (;;) {
    const Span span = at("(") ? value.span : peek().span;
    if (at("(")) {
      value = with_arguments(node(Form::Call, span, "", std::move(value)));
    } else if (take("[")) {
      value = subscript(std::move(value), span);
    } else if (!take(".")) {
      return value;
    } else if (peek().kind == Lexeme::Kind::Integer) {
      value = node(Form::Item, span, "", std::move(value), number());
    } else {
      const std::string& name = expect(Lexeme::Kind::Name, "a name").text;
      value = at("(") ? with_arguments(node(Form::Method, span, name, std::move(value)))
                      : node(Form::Item, span, "", std::move(value), literal(span, name));
    }
  }
}

Expression ExpressionParser::subscript(Expression value, const Span& span) {
  const auto bound = [&] { return at(":") || at("]") ? literal(span, nullptr) : expression(); };
  Expression result = node(Form::Item, span, "", std::move(value), at("]") ? expression() : bound());
  if (take(":")) {
    result.kind = Form::Slice;
    attach(result, bound());
    attach(result, take(":") ? bound() : literal(span, nullptr));
  }
  expect("]");
  return result;
}

Expression ExpressionParser::with_arguments(Expression call) {
  if (!take("(")) return call;
  while (!at(")")) {
    if (peek().kind == Lexeme::Kind::Name && at("=", 1)) {
      const Lexeme& name = next();
      next();
      attach(call, node(Form::Keyword, name.span, name.text, expression()));
    } else {
      attach(call, expression());
    }
    if (!take(",")) break;
  }
  expect(")");
  return call;
}

Expression ExpressionParser::variable() {
  const Lexeme& name = expect(Lexeme::Kind::Name, "a name");
  return node(Form::Variable, name.span, name.text);
}

Expression ExpressionParser::primary() {
  const Span span = peek().span;
  if (take_any({"true", "True"}) != nullptr) return literal(span, true);
  if (take_any({"false", "False"}) != nullptr) return literal(span, false);
  if (take_any({"none", "None"}) != nullptr) return literal(span, nullptr);
  if (take("[")) return collection(Form::Sequence, span, "]");
  if (take("{")) return collection(Form::Mapping, span, "}");
  if (take("(")) {
    Expression inner = at(")") ? node(Form::Tuple, span, "") : tuple();
    expect(")");
    return inner;
  }
  switch (peek().kind) {
    case Lexeme::Kind::Name: return variable();
    case Lexeme::Kind::Integer:
    case Lexeme::Kind::Float: return number();
    case Lexeme::Kind::String: {
      std::string text;
      while (peek().kind == Lexeme::Kind::String) text += next().text;
      return literal(span, std::move(text));
    }
    default: unexpected("an expression");
  }
}

Expression ExpressionParser::number() {
  const Lexeme& lexeme = next();
  const auto parse = [&](auto value) {
    if (std::from_chars(lexeme.text.data(), lexeme.text.data() + lexeme.text.size(), value).ec != std::errc()) {
      throw TemplateError(lexeme.span, fmt::format("the number {:.40} is out of range", lexeme.text));
    }
    return literal(lexeme.span, value);
  };
  return lexeme.kind == Lexeme::Kind::Float ? parse(0.0) : parse(int64_t{0});
}

Expression ExpressionParser::collection(Form kind, const Span& span, std::string_view closing) {
  Expression result = node(kind, span, "");
  while (!at(closing)) {
    attach(result, expression());
    if (kind == Form::Mapping) {
      expect(":");
      attach(result, expression());
    }
    if (!take(",")) break;
  }
  expect(closing);
  return result;
}

}  // namespace spate::hub::jinja
