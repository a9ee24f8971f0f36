#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "spate/hub/text/jinja/lexer.hpp"
#include "spate/hub/text/jinja/syntax.hpp"

namespace spate::hub::jinja {

/// A cursor over lexemes that parses expressions. Every fault is a TemplateError.
class ExpressionParser {
 public:
  /// Counts a level of the parser's recursion.
  class Nested {
   public:
    explicit Nested(ExpressionParser& parser);
    ~Nested() { --parser_.depth_; }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

   private:
    ExpressionParser& parser_;
  };

  explicit ExpressionParser(std::vector<Lexeme> lexemes) : lexemes_(std::move(lexemes)) {}

  const Lexeme& peek(size_t ahead = 0) const;
  const Lexeme& next();
  /// These three are for names and symbols.
  bool at(std::string_view word, size_t ahead = 0) const;
  bool take(std::string_view word);
  void expect(std::string_view word);
  const Lexeme& expect(Lexeme::Kind kind, std::string_view description);
  [[noreturn]] void unexpected(std::string_view wanted) const;

  Expression expression();
  /// An expression, or several with commas between them. A loop's items stop before an `if`.
  Expression tuple(bool with_conditional = true);
  Expression variable();
  /// What follows a `|`.
  Expression filter(Expression value);

  static Expression literal(const Span& span, Value value);

  template <typename... Operands>
  static Expression node(Expression::Kind kind, const Span& span, std::string_view name, Operands... operands) {
    Expression result{.kind = kind, .span = span, .name = std::string(name)};
    (attach(result, std::move(operands)), ...);
    return result;
  }
  static void attach(Expression& parent, Expression operand);

 private:
  const Lexeme* take_any(std::initializer_list<std::string_view> words);
  Expression disjunction();
  Expression conjunction();
  Expression negation();
  Expression comparison();
  Expression arithmetic(size_t level);
  Expression unary();
  Expression with_filters(Expression value);
  Expression test(Expression value);
  Expression with_postfixes(Expression value);
  Expression subscript(Expression value, const Span& span);
  Expression with_arguments(Expression call);
  Expression primary();
  Expression number();
  Expression collection(Expression::Kind kind, const Span& span, std::string_view closing);

  std::vector<Lexeme> lexemes_;
  size_t position_ = 0;
  uint32_t depth_ = 0;
};

}  // namespace spate::hub::jinja
