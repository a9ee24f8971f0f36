#include "spate/hub/text/added_tokens.hpp"

#include <algorithm>

#include "spate/hub/text/unicode.hpp"

namespace spate::hub {
namespace {

bool touches_word(std::string_view text, ByteRange range) {
  return (range.begin > 0 && is_word_character(character_before(text, range.begin).code)) ||
         (range.end < text.size() && is_word_character(character_at(text, range.end).code));
}

}  // namespace

AddedTokenFinder::AddedTokenFinder(std::vector<AddedToken> tokens) : tokens_(std::move(tokens)) {
  std::erase_if(tokens_, [](const AddedToken& token) { return token.content.empty(); });
  std::ranges::sort(tokens_, {}, &AddedToken::content);
}

const AddedToken* AddedTokenFinder::longest_at(const MarkedText& text, size_t at) const {
  const AddedToken* longest = nullptr;
  std::span<const AddedToken> candidates = tokens_;
  for (size_t length = 0; !candidates.empty() && at + length < text.size(); ++length) {
    // The candidates share `length` bytes, and one that has no more comes first.
    const auto next_byte = [length](const AddedToken& token) {
      return length < token.content.size() ? static_cast<unsigned char>(token.content[length]) : -1;
    };
    const int byte = static_cast<unsigned char>(text.text()[at + length]);
    candidates = std::ranges::equal_range(candidates, byte, {}, next_byte);
    if (candidates.empty() || candidates.front().content.size() != length + 1) continue;
    if (!candidates.front().special || !text.any_typed(at, length + 1)) longest = &candidates.front();
  }
  return longest;
}

std::vector<AddedTokenFinder::Segment> AddedTokenFinder::segments(const MarkedText& text) const {
  const std::string_view bytes = text.text();
  std::vector<Segment> result;
  size_t done = 0;
  for (size_t at = 0; at < bytes.size();) {
    const AddedToken* token = longest_at(text, at);
    if (token == nullptr) {
      ++at;
      continue;
    }
    ByteRange range{at, at + token->content.size()};
    at = range.end;
    if (token->single_word && touches_word(bytes, range)) continue;
    while (token->lstrip && range.begin > done && is_white_space(character_before(bytes, range.begin).code)) {
      range.begin -= character_before(bytes, range.begin).size;
    }
    if (token->rstrip) range.end = std::max(range.end, done);
    while (token->rstrip && range.end < bytes.size() && is_white_space(character_at(bytes, range.end).code)) {
      range.end += character_at(bytes, range.end).size;
    }
    if (range.begin > done) result.push_back({.range = {done, range.begin}});
    result.push_back({.range = range, .token = token->id});
    done = range.end;
  }
  if (done < bytes.size()) result.push_back({.range = {done, bytes.size()}});
  return result;
}

}  // namespace spate::hub
