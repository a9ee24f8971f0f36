#include "spate/hub/text/jinja/parser.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/hub/text/jinja/error.hpp"
#include "spate/hub/text/jinja/expression_parser.hpp"

namespace spate::hub::jinja {
namespace {

using StatementKind = Statement::Kind;
using Form = Expression::Kind;

class Parser : ExpressionParser {
 public:
  using ExpressionParser::ExpressionParser;

  Block whole() { return statements({}); }

 private:
  /// Stops at the end, or at the word of a statement that is one of `ends`.
  Block statements(std::initializer_list<std::string_view> ends) {
    const Nested nested(*this);
    Block block;
    while (peek().kind != Lexeme::Kind::End) {
      const Lexeme& first = next();
      if (first.kind != Lexeme::Kind::OpenStatement) {
        const bool is_text = first.kind == Lexeme::Kind::Text;
        block.push_back({.span = first.span});
        block.back().expressions.push_back(is_text ? literal(first.span, first.text) : tuple());
        if (is_text) continue;
      } else if (std::ranges::any_of(ends, [&](std::string_view word) { return at(word); })) {
        break;
      } else {
        block.push_back(statement());
      }
      close();
    }
    return block;
  }

  void close() { expect(Lexeme::Kind::Close, "the end of the tag"); }

  /// Adds a block, and gives the word that ended it. The last of `ends` closes the statement.
  const std::string& add_body(Statement& statement, std::initializer_list<std::string_view> ends) {
    take(":");
    close();
    statement.blocks.push_back(statements(ends));
    if (peek().kind == Lexeme::Kind::End) {
      throw TemplateError(statement.span, fmt::format("this statement is not closed by '{}'", *std::rbegin(ends)));
    }
    return next().text;
  }

  Statement statement() {
    const Lexeme& word = expect(Lexeme::Kind::Name, "a statement");
    Statement result{.span = word.span};
    if (word.text == "if") {
      conditional(result);
    } else if (word.text == "for") {
      loop(result);
    } else if (word.text == "set") {
      assignment(result);
    } else if (word.text == "macro") {
      macro(result);
    } else if (word.text == "filter") {
      capture(result, filter(node(Form::Captured, word.span, "")), "endfilter");
    } else if (word.text == "generation") {  // `transformers` marks the assistant's text with it.
      capture(result, node(Form::Captured, word.span, ""), "endgeneration");
    } else if (word.text == "break" || word.text == "continue") {
      if (loops_ == 0) throw TemplateError(word.span, fmt::format("'{}' is outside a loop", word.text));
      result.kind = word.text == "break" ? StatementKind::Break : StatementKind::Continue;
    } else {
      const bool closes = word.text.starts_with("end") || word.text == "else" || word.text == "elif";
      throw TemplateError(
          word.span, fmt::format("the statement '{}' is {}", word.text, closes ? "out of place" : "not supported"));
    }
    return result;
  }

  void conditional(Statement& result) {
    result.kind = StatementKind::If;
    std::string_view end = "elif";
    while (end == "elif") {
      result.expressions.push_back(tuple());
      end = add_body(result, {"elif", "else", "endif"});
    }
    if (end == "else") add_body(result, {"endif"});
  }

  Expression target() {
    const Nested nested(*this);
    const auto one = [&] {
      if (!take("(")) return variable();
      Expression inner = target();
      expect(")");
      return inner;
    };
    Expression first = one();
    if (!at(",")) return first;
    Expression result = node(Form::Tuple, peek().span, "", std::move(first));
    while (take(",")) attach(result, one());
    return result;
  }

  void loop(Statement& result) {
    result.kind = StatementKind::For;
    Expression names = target();
    expect("in");
    result.expressions.push_back(tuple(false));
    result.expressions.push_back(std::move(names));
    result.expressions.push_back(take("if") ? expression() : literal(result.span, true));
    ++loops_;
    const bool has_else = add_body(result, {"else", "endfor"}) == "else";
    --loops_;
    if (has_else) add_body(result, {"endfor"});
  }

  void assignment(Statement& result) {
    result.kind = StatementKind::Set;
    Expression place = target();
    if (take(".")) {
      const Expression name = variable();
      place = node(Form::Item, name.span, "", std::move(place), literal(name.span, name.name));
    }
    if (take("=")) {
      result.expressions.push_back(tuple());
    } else {
      capture(result, node(Form::Captured, result.span, ""), "endset");
    }
    result.expressions.push_back(std::move(place));
  }

  void capture(Statement& result, Expression value, std::string_view end) {
    while (take("|")) value = filter(std::move(value));
    result.expressions.push_back(std::move(value));
    add_body(result, {end});
  }

  void macro(Statement& result) {
    result.kind = StatementKind::Macro;
    result.expressions.push_back(variable());
    expect("(");
    while (!at(")")) {
      const Expression name = variable();
      const Value missing = Value::Undefined{fmt::format("the parameter '{}' was not given", name.name)};
      result.expressions.push_back(
          node(Form::Keyword, name.span, name.name, take("=") ? expression() : literal(name.span, missing)));
      if (!take(",")) break;
    }
    expect(")");
    const int outer_loops = std::exchange(loops_, 0);
    add_body(result, {"endmacro"});
    loops_ = outer_loops;
  }

  int loops_ = 0;
};

}  // namespace

Block parse(const SourceFile& file) { return Parser(lex(file)).whole(); }

}  // namespace spate::hub::jinja
