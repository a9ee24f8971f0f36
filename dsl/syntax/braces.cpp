#include <algorithm>
#include <utility>

#include "spate/dsl/syntax/lexer.hpp"

namespace spate::dsl::syntax {
namespace {

/// Pairs the braces. `unclosed` is how many more open than close; while it isn't zero, indentation is believed.
class Pairing {
 public:
  Pairing(ptrdiff_t unclosed, Diagnostics& diagnostics) : unclosed_(unclosed), diagnostics_(diagnostics) {}

  bool add(Token token) {
    token.mended = std::exchange(dropped_, false);
    if (token.text == "{") open_.push_back(tokens.size());
    if (token.text != "}") {
      tokens.push_back(token);
      return true;
    }
    for (; unclosed_ > 0 && token.starts_line && !open_.empty() && token.indent < innermost().indent; --unclosed_) {
      report_unclosed({{token.span, "by its indentation, this closes an outer one"}});
      close({.kind = TokenKind::Symbol, .text = token.text, .span = token.span, .mended = true});
    }
    if (open_.empty() || (unclosed_ < 0 && token.starts_line && token.indent > innermost().indent)) {
      diagnostics_.error(token.span, "this `}` has no `{` to close");
      ++unclosed_;
      dropped_ = true;
      return !open_.empty();
    }
    close(token);
    return true;
  }

  bool finish() {
    if (!open_.empty()) report_unclosed({});
    return open_.empty();
  }

  std::vector<Token> tokens;

 private:
  Token& innermost() { return tokens[open_.back()]; }

  void report_unclosed(std::vector<Note> notes) {
    diagnostics_.report({.span = innermost().span, .message = "this `{` is never closed", .notes = std::move(notes)});
  }

  void close(const Token& token) {
    innermost().partner = static_cast<uint32_t>(tokens.size());
    open_.pop_back();
    tokens.push_back(token);
  }

  ptrdiff_t unclosed_;
  Diagnostics& diagnostics_;
  std::vector<size_t> open_;
  bool dropped_ = false;
};

}  // namespace

bool pair_braces(std::vector<Token>& tokens, Diagnostics& diagnostics) {
  const auto count = [&](std::string_view brace) { return std::ranges::count(tokens, brace, &Token::text); };
  Pairing pairing(count("{") - count("}"), diagnostics);
  pairing.tokens.reserve(tokens.size());
  if (!std::ranges::all_of(tokens, [&](const Token& token) { return pairing.add(token); })) return false;
  if (!pairing.finish()) return false;
  tokens = std::move(pairing.tokens);
  return true;
}

}  // namespace spate::dsl::syntax
