#include "spate/dsl/editor/mend.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

#include "spate/dsl/syntax/lexer.hpp"

namespace spate::dsl::editor {
namespace {

constexpr std::string_view kStandIn = "_at_the_cursor_";
constexpr std::string_view kOpeners = "([{";
constexpr std::string_view kClosers = ")]}";

bool is_of_name(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80; }

struct OpenBracket {
  char closer = ')';
  uint32_t line = 0;
};

/// A `}` also ends the round and square brackets that are open inside it. Gives whether the token ended just its own.
bool follow(std::vector<OpenBracket>& open, const syntax::Token& token) {
  if (token.kind != syntax::TokenKind::Symbol) return true;
  const char symbol = token.text[0];
  if (kOpeners.contains(symbol)) open.push_back({kClosers[kOpeners.find(symbol)], token.span.line});
  if (!kClosers.contains(symbol)) return true;
  const size_t before = open.size();
  while (symbol == '}' && !open.empty() && open.back().closer != '}') open.pop_back();
  if (!open.empty() && open.back().closer == symbol) open.pop_back();
  return open.size() + 1 == before;
}

}  // namespace

Mender::Mender(const SourceFile& file, uint32_t line, uint32_t column) {
  const std::string_view text = file.text();
  const std::string_view own = file.line(line);
  if (own.data() == nullptr) return;
  const size_t cursor = std::min<size_t>(column - 1, own.size());
  size_t begin = cursor;
  size_t end = cursor;
  while (begin > 0 && is_of_name(own[begin - 1])) --begin;
  while (end < own.size() && is_of_name(own[end])) ++end;
  if (begin < end && std::isdigit(static_cast<unsigned char>(own[begin])) != 0) return;

  const auto offset = static_cast<size_t>(own.data() - text.data());
  typed_ = own.substr(begin, cursor - begin);
  column_ = static_cast<uint32_t>(begin + 1);
  head_ = std::string(text.substr(0, offset + begin)) + std::string(kStandIn);
  rest_ = text.substr(offset + end);
  find_closers(line);
}

void Mender::find_closers(uint32_t line) {
  const SourceFile file("", head_ + rest_);
  Diagnostics ignored;
  const auto tokens = syntax::tokenize(file, ignored);
  if (!tokens) return;
  const auto stand_in = std::ranges::find(*tokens, kStandIn, &syntax::Token::text);
  if (stand_in == tokens->end()) return;
  takes_name_ = true;
  follows_dot_ = stand_in != tokens->begin() && stand_in[-1].text == ".";

  std::vector<OpenBracket> open;
  for (const syntax::Token& token : std::ranges::subrange(tokens->begin(), stand_in)) follow(open, token);
  std::vector<OpenBracket> later = open;
  size_t left_open = open.size();
  for (const syntax::Token& token : std::ranges::subrange(stand_in, tokens->end())) {
    if (!follow(later, token) && later.size() < left_open) break;
    left_open = std::min(left_open, later.size());
  }
  for (const OpenBracket& bracket : std::views::reverse(open)) {
    all_ += bracket.closer;
    if (bracket.line == line || !all_.contains('}')) of_line_ = all_;
  }
  const std::string_view inner = std::string_view(all_).substr(0, all_.find('}'));
  never_closed_ = inner.substr(std::min(inner.size(), open.size() - left_open));
}

std::vector<std::string> Mender::attempts() const {
  // What a condition, a range, a field's name and a local's type still need.
  static constexpr std::array<std::string_view, 5> kEndings{"", " {}", "..0 {}", ": 0", " = 0"};
  const std::string_view next_lines = std::string_view(rest_).substr(std::min(rest_.find('\n'), rest_.size()));
  const std::array<std::pair<std::string_view, std::string_view>, 3> cuts{
      {{never_closed_, rest_}, {of_line_, next_lines}, {all_, ""}}};
  std::vector<std::string> texts;
  for (const auto& [closers, rest] : cuts) {
    const size_t inner = std::min(closers.find('}'), closers.size());
    for (const std::string_view ending : kEndings) {
      texts.emplace_back(head_)
          .append(closers.substr(0, inner))
          .append(ending)
          .append(closers.substr(inner))
          .append(rest);
    }
  }
  return texts;
}

}  // namespace spate::dsl::editor
