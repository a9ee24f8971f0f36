#pragma once

#include <functional>
#include <string>
#include <vector>

#include "spate/dsl/syntax/lexer.hpp"
#include "spate/dsl/syntax/restore.hpp"

namespace spate::dsl::syntax {

/// Recursive descent. After an error it skips one item (a definition, a field or a statement) and goes on.
class Parser {
 public:
  Parser(std::vector<Token>& tokens, File& file, Diagnostics& diagnostics)
      : tokens_(tokens), file_(file), diagnostics_(diagnostics) {}

  void whole_file();
  void lone_value();

 private:
  /// Thrown once the error is reported.
  struct Mistake {};

  /// What the place of an expression lets it take in.
  struct Allowed {
    bool brace = true;               ///< In a condition or a range, a brace opens the body.
    bool brace_on_next_line = true;  ///< In code, a brace that starts a line is a block.
    bool range = false;              ///< Among fields, `..` starts a splice.
  };

  // parser.cpp
  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }
  const Token& last() const { return tokens_[at_ - 1]; }
  bool at(std::string_view text) const { return peek().text == text; }
  const Token& take();
  const Token& take(Role role);
  bool accept(std::string_view text, Role role = Role::Plain);
  const Token& expect(std::string_view text, std::string_view purpose);
  void skip_separators();
  static bool is_keyword(std::string_view text);
  Word word(std::string_view wanted);
  Word new_name(std::string_view wanted);
  [[noreturn]] void refuse(Diagnostic diagnostic);
  [[noreturn]] void expected(std::string_view wanted, std::string help = "", std::vector<Note> notes = {});
  Restore<uint32_t> nest();
  /// Parses items up to a `}` or the end, skipping each that has an error. False if any had.
  bool items(const std::function<void()>& item);
  void skip_item(size_t start);
  void top_level_item();
  std::string dotted_path(bool allows_star);
  void define(std::string name, const Span& span);
  void import_line();

  // expressions.cpp
  template <typename Node>
  Expression* make(const Span& span, Node node) {
    return &file_.expressions.emplace_back(span, std::move(node));
  }
  Expression* expression(Allowed allowed);
  /// The value of a `let` or a field, which a function or a struct takes its name from.
  Expression* named_value(std::string_view name, Allowed allowed);
  const Expression* type_annotation();
  Expression* binary(int lowest, Expression* first = nullptr);
  std::optional<Operator> compound_assignment() const;
  Expression* unary();
  Expression* postfix();
  bool at_derivation() const;
  Expression* primary();
  Expression* literal();
  /// Parses from an opening bracket to `closer`.
  void bracketed(std::string_view closer, const std::function<void()>& element);
  std::vector<const Expression*> expression_list(std::string_view closer);
  Expression* object(const Expression* base);
  Expression* function(const Span& keyword);
  Expression* conditional();

  // statements.cpp
  Block block(std::string_view purpose);
  const Statement* statement();
  Let binding();
  For counted_loop();
  Jump jump();
  decltype(Statement::node) expression_or_assignment();

  std::vector<Token>& tokens_;
  File& file_;
  Diagnostics& diagnostics_;
  size_t at_ = 0;
  Allowed allowed_;
  uint32_t nesting_ = 0;
  uint32_t mistakes_ = 0;  ///< Those of the lexer count when the parser meets them.
  bool in_top_level_let_ = false;
};

}  // namespace spate::dsl::syntax
