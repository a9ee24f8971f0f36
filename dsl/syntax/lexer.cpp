#include "spate/dsl/syntax/lexer.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl::syntax {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

struct Character {
  char32_t code = 0;
  size_t bytes = 0;  ///< 0 when the text isn't UTF-8.
};

Character decode(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t bytes = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < bytes) return {};
  char32_t code = lead & (0x7FU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6 | (static_cast<unsigned char>(next) & 0x3FU);
  }
  constexpr std::array<char32_t, 3> kLeast{0x80, 0x800, 0x10000};
  if (code < kLeast[bytes - 2] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return {};
  return {code, bytes};
}

/// The spaces that editors and web pages slip in, and the byte-order mark that joining files leaves.
bool is_wide_space(char32_t c) {
  return c == 0xA0 || (c >= 0x2000 && c <= 0x200B) || c == 0x202F || c == 0x3000 || c == 0xFEFF;
}

/// Anything outside the blocks of punctuation and symbols.
bool is_wide_letter(char32_t c) {
  return c == 0xB5 || (c >= 0xC0 && c < 0x2000 && c != 0xD7 && c != 0xF7) || (c >= 0x3040 && c < 0xD800);
}

std::string lookalike_help(char32_t c) {
  switch (c) {
    case 0x2010:
    case 0x2013:
    case 0x2014:
    case 0x2212: return "write `-`";
    case 0xD7: return "write `*`";
    case '\'':
    case 0x2018:
    case 0x2019:
    case 0x201C:
    case 0x201D: return "strings are written between plain double quotes";
    case '~': return "`!` flips the bits of an integer";
    case '?': return "write `if condition { a } else { b }`";
    case '#': return "comments start with `//`";
    default: return "";
  }
}

size_t symbol_length(std::string_view text) {
  if (text.starts_with("<<=") || text.starts_with(">>=")) return 3;
  const char next = text.size() > 1 ? text[1] : ' ';
  if (next == '=' && std::string_view("+-*/%&|^<>=!").contains(text[0])) return 2;
  if (next == text[0] && std::string_view("<>&|.").contains(next)) return 2;
  if (text.starts_with("->")) return 2;
  return std::string_view("+-*/%&|^<>=!.,;:(){}[]").contains(text[0]) ? 1 : 0;
}

class Lexer {
 public:
  Lexer(const SourceFile& file, Diagnostics& diagnostics)
      : file_(file), text_(file.text()), diagnostics_(diagnostics) {}

  std::optional<std::vector<Token>> run() {
    while (errors_ < limits::kErrors) {
      const size_t end_of_last = at_;
      if (!skip_space()) break;
      const size_t start = at_;
      if (starts_line_) indent_ = indent_here();
      Token token{.indent = indent_, .starts_line = starts_line_, .touches = start == end_of_last};
      token.kind = at_ < text_.size() ? scan(token.touches) : TokenKind::End;
      token.text = text_.substr(start, at_ - start);
      token.span = span_from(start);
      if (token.text.size() > limits::kTokenBytes && token.kind != TokenKind::Invalid) {
        token.kind =
            invalid(token.span, fmt::format("this has {} bytes; the limit for a name, a number or a string is {}",
                                            token.text.size(), limits::kTokenBytes));
      }
      starts_line_ = false;
      if (token.kind == TokenKind::End && !tokens_.empty()) token.span = tokens_.back().span;
      tokens_.push_back(token);
      if (token.kind == TokenKind::End) return std::move(tokens_);
    }
    return std::nullopt;
  }

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  Span span_from(size_t start) const {
    return {&file_, line_, static_cast<uint32_t>(start - line_start_ + 1), static_cast<uint32_t>(at_ - start)};
  }

  uint32_t indent_here() const {
    uint32_t indent = 0;
    for (size_t at = line_start_; at < at_ && (text_[at] == ' ' || text_[at] == '\t'); ++at) {
      indent += text_[at] == '\t' ? 4 : 1;
    }
    return indent;
  }

  TokenKind invalid(const Span& span, std::string message, std::string help = "") {
    diagnostics_.report({.span = span, .message = std::move(message), .help = std::move(help)});
    ++errors_;
    return TokenKind::Invalid;
  }

  void advance() {
    const char passed = text_[at_++];
    if (passed == '\n' || passed == '\r') starts_line_ = true;
    if (passed == '\n') {
      ++line_;
      line_start_ = at_;
    }
  }

  bool skip_space() {
    while (at_ < text_.size()) {
      if (peek() == ' ' || (peek() >= '\t' && peek() <= '\r')) {
        advance();
      } else if (peek() == '/' && peek(1) == '/') {
        while (at_ < text_.size() && peek() != '\n' && peek() != '\r') ++at_;
      } else if (peek() == '/' && peek(1) == '*') {
        at_ += 2;
        const size_t end = text_.find("*/", at_);
        if (end == std::string_view::npos) {
          invalid(span_from(at_ - 2), "this comment is never closed", "end it with `*/`");
          return false;
        }
        while (at_ < end + 2) advance();
      } else if (const Character next = decode(text_.substr(at_)); is_wide_space(next.code)) {
        at_ += next.bytes;
      } else {
        break;
      }
    }
    return true;
  }

  bool take_word() {
    const size_t start = at_;
    while (at_ < text_.size()) {
      if (is_letter(peek()) || is_digit(peek())) {
        ++at_;
      } else if (const Character next = decode(text_.substr(at_)); is_wide_letter(next.code)) {
        at_ += next.bytes;
      } else {
        break;
      }
    }
    return at_ > start;
  }

  /// Takes all that looks like part of a number; `number_of` judges it.
  void take_number() {
    const bool is_hex = peek() == '0' && (peek(1) == 'x' || peek(1) == 'X');
    while (is_digit(peek()) || peek() == '_') ++at_;
    if (peek() == '.' && peek(1) != '.') ++at_;
    take_word();
    const char last = text_[at_ - 1];
    if (!is_hex && (last == 'e' || last == 'E') && (peek() == '-' || peek() == '+') && is_digit(peek(1))) {
      ++at_;
      take_word();
    }
  }

  TokenKind take_string() {
    const size_t start = at_++;
    const auto in_line = [&] { return at_ < text_.size() && peek() != '\n' && peek() != '\r'; };
    while (in_line()) {
      const char taken = text_[at_++];
      if (taken == '"') return TokenKind::String;
      if (taken == '\\' && in_line()) ++at_;
    }
    return invalid(span_from(start), "this string is never closed", "end it with `\"` on the same line");
  }

  TokenKind scan(bool touches) {
    const size_t start = at_;
    const bool follows_name = touches && !tokens_.empty() && tokens_.back().kind != TokenKind::Symbol;
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)) && !follows_name)) {
      take_number();
      return TokenKind::Number;
    }
    if (take_word()) return TokenKind::Name;
    if (peek() == '"') return take_string();
    at_ += symbol_length(text_.substr(at_));
    if (at_ > start) return TokenKind::Symbol;

    const Character stray = decode(text_.substr(at_));
    at_ += std::max<size_t>(stray.bytes, 1);
    const std::string_view shown = text_.substr(start, at_ - start);
    if (stray.bytes == 0) {
      return invalid(span_from(start), fmt::format("the byte 0x{:02X} is not UTF-8", static_cast<uint8_t>(shown[0])),
                     "save the file as UTF-8");
    }
    return invalid(span_from(start),
                   fmt::format("unexpected character `{}` (U+{:04X})", shown, static_cast<uint32_t>(stray.code)),
                   lookalike_help(stray.code));
  }

  const SourceFile& file_;
  std::string_view text_;
  Diagnostics& diagnostics_;
  std::vector<Token> tokens_;
  size_t at_ = 0;
  size_t line_start_ = 0;
  uint32_t line_ = 1;
  uint32_t indent_ = 0;
  uint32_t errors_ = 0;
  bool starts_line_ = true;
};

/// Why the file can't be read as source text at all.
std::optional<std::string> find_unreadable(std::string_view text) {
  using namespace std::string_view_literals;
  if (text.size() > limits::kSourceBytes) {
    return fmt::format("this file has {} bytes; the limit is {}", text.size(), limits::kSourceBytes);
  }
  if (text.starts_with("\xFF\xFE\0\0"sv) || text.starts_with("\0\0\xFE\xFF"sv)) {
    return "this file is UTF-32; save it as UTF-8";
  }
  const bool alternates = text.size() >= 4 && (text[0] == 0) != (text[1] == 0) && (text[0] == 0) == (text[2] == 0) &&
                          (text[1] == 0) == (text[3] == 0);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || alternates) {
    return "this file is UTF-16; save it as UTF-8";
  }
  if (const size_t zero = text.find('\0'); zero != std::string_view::npos) {
    return fmt::format("this file is not text: byte {} is zero", zero);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<Token>> tokenize(const SourceFile& file, Diagnostics& diagnostics) {
  if (auto cause = find_unreadable(file.text())) {
    diagnostics.error({.file = &file}, std::move(*cause));
    return std::nullopt;
  }
  return Lexer(file, diagnostics).run();
}

}  // namespace spate::dsl::syntax
