#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/dsl/syntax/tree.hpp"

namespace spate::dsl::syntax {

inline constexpr auto kKeywords =
    std::to_array<std::string_view>({"let", "var", "fn", "if", "else", "elif", "while", "loop", "for", "break",
                                     "continue", "return", "true", "false", "self"});

/// Keywords are names: the parser tells them by their place. An invalid token is already reported.
enum class TokenKind : uint8_t { Name, Number, String, Symbol, Invalid, End };

/// What the parser took a symbol for, where its text leaves that open.
enum class Role : uint8_t {
  Plain,
  Prefix,   ///< A unary operator, or the `..` of a splice.
  Binary,   ///< An operator between two values.
  Range,    ///< The `..` between two bounds.
  Postfix,  ///< The bracket of a call, an index, a function's parameters or a derivation.
  Body,     ///< The `{` of a function, a branch or a loop.
};

struct Token {
  TokenKind kind = TokenKind::End;
  std::string_view text;  ///< A string's includes its quotes.
  Span span;
  uint32_t indent = 0;   ///< Of its line.
  uint32_t partner = 0;  ///< Of a `{`: the index of its `}`.
  bool starts_line = false;
  bool touches = false;  ///< Nothing lies between it and the token before.
  bool mended = false;   ///< A brace was added or dropped here.

  // The parser sets these.
  Role role = Role::Plain;
  uint8_t precedence = 0;    ///< Of a binary operator; the higher binds tighter.
  bool starts_item = false;  ///< A definition, a field, a statement, an argument or an element.
};

/// The last token is End. Gives none for a file that isn't text, is too large or has too many faults.
std::optional<std::vector<Token>> tokenize(const SourceFile& file, Diagnostics& diagnostics);

/// Sets each `partner`. Where braces don't pair up, indentation tells which is at fault, and the tokens are mended.
/// False when it can't tell.
bool pair_braces(std::vector<Token>& tokens, Diagnostics& diagnostics);

/// The values of tokens. They throw an Error that says what is wrong with the text.
Number number_of(std::string_view text);
std::string string_of(std::string_view text);

}  // namespace spate::dsl::syntax
