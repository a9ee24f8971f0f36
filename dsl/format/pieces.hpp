#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "spate/dsl/syntax/lexer.hpp"

namespace spate::dsl::layout {

/// A token or a comment.
struct Piece {
  const syntax::Token* token = nullptr;  ///< None for a comment.
  std::string_view text;
  std::string_view old_indent;  ///< What stood before it, if it started a line.
  uint32_t breaks = 0;          ///< The line ends before it: 1 starts a line, and 2 leaves a blank one too.
  size_t partner = 0;           ///< Of a bracket.

  bool is(syntax::Role role) const { return token != nullptr && token->role == role; }
  bool starts_item() const { return token != nullptr && token->starts_item; }
  bool opens() const { return text == "(" || text == "[" || text == "{"; }
  bool closes() const { return text == ")" || text == "]" || text == "}"; }
  bool is_else() const { return (text == "else" || text == "elif") && !starts_item(); }
};

/// A source's pieces, and where its lines break. The author's breaks stay, but for these rules: an opening brace ends
/// the line before it, `else` follows a brace that starts a line, and braces that span lines hold an item to a line.
class Pieces {
 public:
  /// The tokens are those of a text with no syntax error.
  Pieces(std::string_view text, const std::vector<syntax::Token>& tokens);

  size_t size() const { return all_.size(); }
  const Piece& operator[](size_t at) const { return all_[at]; }
  /// Whether a space parts it from the piece before, when they share a line.
  bool is_spaced(size_t at) const;

  void break_before(size_t at);
  /// Gives each item between a pair of braces a line of its own.
  void spread(size_t brace);

 private:
  void add_gap(std::string_view gap, Piece next);
  void pair_brackets();
  void tidy_breaks();
  void break_items(size_t begin, size_t end);

  std::vector<Piece> all_;
};

}  // namespace spate::dsl::layout
