#include "spate/hub/english/scanner.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/english/spelling.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub::english {
namespace {

constexpr size_t kLookBehind = 64;
/// Prose isn't wrapped at a shorter line, so that is a heading, an item or a verse.
constexpr size_t kShortLine = 40;

size_t start_of_character(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80) --at;
  return at;
}

Rule::Reading read_line_end(const Match& match) {
  const std::string_view line = match.before.substr(match.before.size() - std::min(match.before.size(), kShortLine));
  const bool is_short = line.size() < kShortLine || line.contains('\n');
  const bool goes_on = line.ends_with(',') || (!match.after.empty() && is_small(match.after[0])) ||
                       is_among(match.word_before(), "a an the of to in on at by for with from and or");
  return Token{.kind = is_short && !goes_on ? Token::Kind::Break : Token::Kind::Space};
}

Rule::Reading read_word(const Match& match) {
  const std::string plain = to_ascii(match[1]).value_or("");
  const bool can_be_said = std::ranges::any_of(plain, is_letter);
  return Token{.kind = can_be_said ? Token::Kind::Word : Token::Kind::Unsayable, .text = std::string(match[1])};
}

Rule::Reading read_stressed_word(const Match& match) {
  Rule::Reading token = read_word(match);
  const std::string_view level = match[2];
  token->stress = level == "-2"            ? Stress::None
                  : level.starts_with('-') ? Stress::Lowered
                  : level.ends_with('1')   ? Stress::Raised
                  : level.ends_with('2')   ? Stress::Full
                                           : Stress::Some;
  return token;
}

std::vector<Rule> all_rules() {
  using enum Token::Kind;
  // With the bold and italic letters that people paste from elsewhere.
  const std::string letter = R"((?:(?=\p{L})[\p{sc:Latin}𝐀-𝚣]))";
  const std::string word =
      "(" + letter + "(?:['’ʼ´`‐‑-]?" + letter + R"(|[\p{Mn}\xAD]){0,47}+(?:(?<=in)['’](?!\p{L}))?))";
  std::vector<Rule> rules{
      {R"(\R\h{0,200}(?:\R|(?=(?:[-*+•]|#{1,6}|\d\d?[.)])\h))|\x{2029})", Break},
      {R"(\R\h{0,200})", read_line_end},
      {R"((?:(?!\R)[\p{Z}\p{Cc}\x{200B}]){1,200})", Space},
      {R"(\[[^\[\]]{0,1000}+\]\(/([^/]{1,3000}+)/\))",
       [](const Match& match) { return Token{.kind = Given, .text = std::string(match[1])}; }},
      {R"(\[)" + word + R"(\]\(([-+]?(?:[12]|0\.5))\))", read_stressed_word},
  };
  for (const auto more : {address_rules, calendar_rules, quantity_rules, abbreviation_rules})
    rules.append_range(more());
  // The x of "3x4" is a symbol.
  rules.emplace_back(R"((?!(?<=\d)x(?!\p{L})|(?<=\d\h)x\h\d))" + word, read_word);
  rules.append_range(symbol_rules());
  return rules;
}

}  // namespace

Scanner::Scanner(std::string_view text, size_t position, Accent accent)
    : text_(text),
      accent_(accent),
      begin_(start_of_character(text, position - std::min(position, kLookBehind))),
      checked_(begin_) {}

Token Scanner::read(size_t at, size_t reach) {
  static const std::vector<Rule> kRules = all_rules();

  if (start_of_character(text_, at) != at) fail("byte {} of the text isn't the start of a UTF-8 character", at);
  const size_t end =
      std::max(start_of_character(text_, std::min(at + reach, text_.size())), at + character_at(text_, at).size);
  if (end > checked_) {
    if (find_invalid_utf8(text_.substr(checked_, end - checked_))) require_utf8(text_, "the text");
    checked_ = end;
  }
  const size_t begin = std::max(begin_, start_of_character(text_, at - std::min(at, kLookBehind)));
  for (const Rule& rule : kRules) {
    if (Rule::Reading token = rule.apply(text_.substr(begin, end - begin), at - begin, accent_)) {
      token->begin += begin;
      token->end += begin;
      return *token;
    }
  }
  bug("no rule reads byte {} of the text", at);
}

}  // namespace spate::hub::english
