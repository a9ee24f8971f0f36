#include "spate/hub/english/rule.hpp"

#include <algorithm>
#include <new>
#include <utility>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/english/spelling.hpp"

namespace spate::hub::english {
namespace {

/// After an abbreviation a capital may start a name, as in "U.S. Army". These words start a sentence.
constexpr std::string_view kDot =
    R"((?:\.(?!["”’')]{0,3}(?:\s{0,9}\z|\h{0,9}\R\h{0,9}\R|\s{1,9}["“]?(?:The|An?|I|He|She|It|We|You|They|This|That|)"
    R"(These|Those|There|Then|But|And|So|However|In|On|At|If|When|What|Why|How|Who|Where|After|My|Our|Your|His|Her|)"
    R"(Their|Its|Please|Do|Don|Is|Are|Now|Yes|No|Some|Most|Many|All|Nobody|Everyone|See|Let|Be)(?![\p{L}.]))))?)";

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kFragments{{
    {"{end}", R"((?![\p{L}\p{N}\p{M}]))"},
    {"{dot}", kDot},
    {"{number}", R"(((?:[1-9]\d{0,2}(?:,\d{3}){1,6}(?!\d)|\d{1,20}+)(?:\.\d{1,20}+)?|(?<![\p{L}\d.])\.\d{1,20}+))"},
    {"{sign}", R"(((?<![\p{L}\d%)-])[-−–])?)"},
}};

}  // namespace

std::string Match::word_before() const {
  const std::string_view text = before.substr(0, before.size() - (before.ends_with(' ') ? 1 : 0));
  size_t begin = text.size();
  while (begin > 0 && is_letter(text[begin - 1])) --begin;
  return lowered(text.substr(begin));
}

std::string Match::word_after() const {
  const std::string_view text = after.substr(after.starts_with(' ') ? 1 : 0, 32);
  return lowered({text.begin(), std::ranges::find_if_not(text, is_letter)});
}

struct Rule::Compiled {
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code;
};

Rule::Rule(std::string expression, std::function<Reading(const Match&)> read) : read_(std::move(read)) {
  for (const auto& [name, fragment] : kFragments) {
    for (size_t at = 0; (at = expression.find(name, at)) != std::string::npos;) {
      expression.replace(at, name.size(), fragment);
    }
  }
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()), expression.size(),
                                   PCRE2_UTF | PCRE2_ANCHORED | PCRE2_NO_START_OPTIMIZE, &error, &offset, nullptr);
  if (code == nullptr) bug("PCRE2 gives error {} at byte {} of '{}'", error, offset, expression);
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);  // Where this fails, matching interprets.
  compiled_ = std::make_shared<Compiled>(Compiled{{code, &pcre2_code_free}});
}

Rule::Rule(std::string expression, Token::Kind kind, std::string text)
    : Rule(std::move(expression),
           [token = Token{.kind = kind, .text = std::move(text)}](const Match&) { return token; }) {}

Rule::Reading Rule::apply(std::string_view text, size_t at, Accent accent) const {
  thread_local const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(
      pcre2_match_data_create(Match().groups.size(), nullptr), &pcre2_match_data_free);
  if (!data) throw std::bad_alloc();
  const int count = pcre2_match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), at,
                                PCRE2_NO_UTF_CHECK, data.get(), nullptr);
  if (count == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (count <= 0) bug("PCRE2 gives {} on '{}'", count, text.substr(at, 40));

  const PCRE2_SIZE* offsets = pcre2_get_ovector_pointer(data.get());
  const size_t end = offsets[1];
  Match match{.before = text.substr(0, at), .after = text.substr(end), .accent = accent};
  for (size_t group = 0; std::cmp_less(group, count); ++group) {
    const size_t begin = offsets[2 * group];
    if (begin != PCRE2_UNSET) match.groups.at(group) = text.substr(begin, offsets[2 * group + 1] - begin);
  }
  Reading token = read_(match);
  if (token) {
    token->begin = at;
    token->end = end;
  }
  return token;
}

Token phrase(std::initializer_list<std::string_view> words) {
  Token token;
  for (const std::string_view word : words) {
    if (!word.empty()) token.text.append(token.text.empty() ? "" : " ").append(word);
  }
  return token;
}

}  // namespace spate::hub::english
