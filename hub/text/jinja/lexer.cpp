#include "spate/hub/text/jinja/lexer.hpp"

#include <cctype>
#include <charconv>

#include <fmt/format.h>

#include "spate/hub/text/jinja/error.hpp"
#include "spate/hub/text/jinja/strings.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub::jinja {
namespace {

using LexemeKind = Lexeme::Kind;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_part(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

class Lexer {
 public:
  explicit Lexer(const SourceFile& file) : file_(file), source_(file.text()) {
    if (source_.ends_with('\n')) source_.remove_suffix(1);
  }

  std::vector<Lexeme> run() {
    while (at_ < source_.size()) {
      const size_t tag = find_tag(at_);
      text_before(tag);
      if (tag < source_.size()) lex_tag();
    }
    add(LexemeKind::End, "", here());
    return std::move(lexemes_);
  }

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0'; }
  std::string_view rest() const { return source_.substr(at_); }
  void skip_spaces() { at_ = source_.size() - stripped(rest(), Side::Left).size(); }
  void add(LexemeKind kind, std::string text, const Span& span) { lexemes_.push_back({kind, std::move(text), span}); }

  Span here() {
    for (; counted_ < at_; ++counted_) {
      if (source_[counted_] != '\n') continue;
      ++line_;
      line_start_ = counted_ + 1;
    }
    return {.file = &file_, .line = line_, .column = static_cast<uint32_t>(at_ - line_start_ + 1)};
  }

  size_t find_tag(size_t from) const {
    for (size_t at = from; at + 1 < source_.size(); ++at) {
      if (source_[at] == '{' && std::string_view("{%#").contains(source_[at + 1])) return at;
    }
    return source_.size();
  }

  void text_before(size_t tag) {
    std::string_view text = source_.substr(at_, tag - at_);
    const std::string_view opening = source_.substr(tag, 3);
    if (opening.ends_with('-')) {
      text = stripped(text, Side::Right);
    } else if (!opening.empty() && opening[1] != '{' && !opening.ends_with('+')) {
      const size_t line = text.rfind('\n') + 1;  // Zero when there is none.
      const bool starts_line = line > 0 || at_ == 0 || source_[at_ - 1] == '\n';
      if (starts_line && stripped(text.substr(line), Side::Left).empty()) text = text.substr(0, line);
    }
    if (!text.empty()) add(LexemeKind::Text, std::string(text), here());
    at_ = tag;
  }

  /// Steps over "{{", "{%" or "{#" and its sign, and gives the second character.
  char take_opening() {
    const char kind = peek(1);
    at_ += peek(2) == '-' || peek(2) == '+' ? 3 : 2;
    return kind;
  }

  /// Steps over `closing` with its sign, and the white space that goes with it.
  bool take_closing(std::string_view closing, bool trims_newline) {
    const char sign = peek() == '-' || (peek() == '+' && closing != "}}") ? peek() : '\0';
    const size_t start = sign != '\0' ? 1 : 0;
    if (!rest().substr(start).starts_with(closing)) return false;
    at_ += start + closing.size();
    if (sign == '-') skip_spaces();
    if (sign == '\0' && trims_newline && peek() == '\n') ++at_;
    return true;
  }

  /// Steps over a statement of one word, if it is here.
  bool take_bare_statement(std::string_view word, bool trims_newline) {
    const size_t start = at_;
    if (take_opening() == '%') {
      skip_spaces();
      if (rest().starts_with(word)) {
        at_ += word.size();
        skip_spaces();
        if (take_closing("%}", trims_newline)) return true;
      }
    }
    at_ = start;
    return false;
  }

  void lex_tag() {
    const Span span = here();
    if (take_bare_statement("raw", false)) return lex_raw(span);
    const char kind = take_opening();
    if (kind == '#') {
      for (; !take_closing("#}", true); ++at_) {
        if (at_ == source_.size()) throw TemplateError(span, "this comment is not closed");
      }
      return;
    }
    const bool statement = kind == '%';
    const std::string_view closing = statement ? "%}" : "}}";
    add(statement ? LexemeKind::OpenStatement : LexemeKind::OpenOutput, statement ? "{%" : "{{", span);
    for (int braces = 0;;) {
      skip_spaces();
      const Span inner = here();
      if (at_ == source_.size()) throw TemplateError(span, fmt::format("this tag is not closed by '{}'", closing));
      if (braces <= 0 && take_closing(closing, statement)) return add(LexemeKind::Close, std::string(closing), inner);
      braces += peek() == '{' ? 1 : peek() == '}' ? -1 : 0;
      lex_word(inner);
    }
  }

  void lex_raw(const Span& span) {
    const size_t start = at_;
    for (; (at_ = find_tag(at_)) < source_.size(); ++at_) {
      const size_t tag = at_;
      if (!take_bare_statement("endraw", true)) continue;
      const size_t end = std::exchange(at_, start);
      text_before(tag);
      at_ = end;
      return;
    }
    throw TemplateError(span, "this 'raw' is not closed by 'endraw'");
  }

  void lex_word(const Span& span) {
    if (is_digit(peek())) return lex_number(span);
    if (peek() == '"' || peek() == '\'') return lex_string(span);
    size_t size = 0;
    while (is_name_part(peek(size))) ++size;
    const LexemeKind kind = size > 0 ? LexemeKind::Name : LexemeKind::Symbol;
    for (const std::string_view pair : {"==", "!=", "<=", ">=", "//", "**"}) size += rest().starts_with(pair) ? 2 : 0;
    if (size == 0) size = character_at(source_, at_).size;
    add(kind, std::string(rest().substr(0, size)), span);
    at_ += size;
  }

  void lex_number(const Span& span) {
    const bool is_index = source_[at_ - 1] == '.';  // As in `pairs.0.1`.
    std::string text;
    const auto take_digits = [&](size_t lead) {
      text += rest().substr(0, lead);
      for (at_ += lead; is_digit(peek()) || (peek() == '_' && is_digit(peek(1))); ++at_) {
        if (peek() != '_') text += peek();
      }
    };
    take_digits(0);
    const size_t whole_digits = text.size();
    if (!is_index && peek() == '.' && is_digit(peek(1))) take_digits(1);
    const size_t exponent = peek(1) == '-' || peek(1) == '+' ? 2 : 1;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(exponent))) take_digits(exponent);
    add(text.size() > whole_digits ? LexemeKind::Float : LexemeKind::Integer, text, span);
  }

  void lex_string(const Span& span) {
    const char quote = source_[at_++];
    std::string text;
    while (peek() != quote) {
      if (at_ + 1 >= source_.size()) throw TemplateError(span, "this string is not closed");
      const char letter = source_[at_++];
      text += letter == '\\' ? take_escape() : std::string(1, letter);
    }
    ++at_;
    add(LexemeKind::String, std::move(text), span);
  }

  std::string take_escape() {
    constexpr std::string_view kLetters = "abfnrtv\\'\"";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"";
    const char letter = peek();
    const bool octal = letter >= '0' && letter <= '7';
    const size_t digits = octal ? 3 : letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (digits == 0 && letter != '\n' && !kLetters.contains(letter)) return "\\";
    at_ += octal ? 0 : 1;
    if (digits == 0) return letter == '\n' ? "" : std::string(1, kMeanings[kLetters.find(letter)]);

    const std::string_view number = rest().substr(0, digits);
    uint32_t code = 0;
    const size_t taken =
        std::from_chars(number.data(), number.data() + number.size(), code, octal ? 8 : 16).ptr - number.data();
    if ((!octal && taken != digits) || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) {
      throw TemplateError(here(), "this escape doesn't name a character");
    }
    at_ += taken;
    return to_utf8(code);
  }

  const SourceFile& file_;
  std::string_view source_;
  std::vector<Lexeme> lexemes_;
  size_t at_ = 0;
  size_t counted_ = 0;  ///< How far the lines are counted.
  size_t line_start_ = 0;
  uint32_t line_ = 1;
};

}  // namespace

std::vector<Lexeme> lex(const SourceFile& file) { return Lexer(file).run(); }

}  // namespace spate::hub::jinja
