#include "spate/hub/text/pre_tokenizer.hpp"

#include "spate/hub/text/byte_alphabet.hpp"

namespace spate::hub {
namespace {

using Words = std::vector<std::string>;

struct Piece {
  ByteRange range;
  bool matched;
};

std::vector<Piece> cut(const Split& split, std::string_view text) {
  std::vector<Piece> pieces;
  size_t done = 0;
  for (const ByteRange& match : split.pattern.find_all(text)) {
    if (match.begin > done) pieces.push_back({{done, match.begin}, split.invert});
    pieces.push_back({match, !split.invert});
    done = match.end;
  }
  if (done < text.size()) pieces.push_back({{done, text.size()}, split.invert});
  return pieces;
}

bool joins(Split::Behavior behavior, const Piece& left, const Piece& right) {
  switch (behavior) {
    case Split::Behavior::MergedWithPrevious: return !left.matched && right.matched;
    case Split::Behavior::MergedWithNext: return left.matched && !right.matched;
    case Split::Behavior::Contiguous: return left.matched == right.matched;
    default: return false;
  }
}

void add_words(const Split& step, const std::string& text, bool /*starts_input*/, Words& words) {
  const std::vector<Piece> pieces = cut(step, text);
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (step.behavior == Split::Behavior::Removed && pieces[i].matched) continue;
    const size_t begin = pieces[i].range.begin;
    while (i + 1 < pieces.size() && joins(step.behavior, pieces[i], pieces[i + 1])) ++i;
    if (pieces[i].range.end > begin) words.push_back(text.substr(begin, pieces[i].range.end - begin));
  }
}

void add_words(const ByteLevel& step, std::string text, bool starts_input, Words& words) {
  if (step.add_prefix_space && !text.starts_with(' ')) text.insert(0, " ");
  const size_t first = words.size();
  if (step.split) {
    add_words(*step.split, text, starts_input, words);
  } else {
    words.push_back(std::move(text));
  }
  for (std::string& word : std::span(words).subspan(first)) word = to_byte_alphabet(word);
}

void add_words(const Metaspace& step, const std::string& text, bool starts_input, Words& words) {
  const bool prefixed =
      step.prefix == Metaspace::Prefix::Always || (step.prefix == Metaspace::Prefix::First && starts_input);
  std::string spelled =
      prefixed && !text.starts_with(' ') && !text.starts_with(step.replacement) ? step.replacement : "";
  for (const char& byte : text) spelled += byte == ' ' ? step.replacement : std::string_view(&byte, 1);
  if (step.split) {
    add_words(Split{Pattern::literal(step.replacement), Split::Behavior::MergedWithNext}, spelled, starts_input, words);
  } else {
    words.push_back(std::move(spelled));
  }
}

}  // namespace

Split gpt2_split() {
  return {Pattern::regex(R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)")};
}

Split digit_split(bool individual_digits) { return {Pattern::regex(individual_digits ? R"(\p{N})" : R"(\p{N}+)")}; }

Words split_words(std::span<const PreTokenizer> steps, std::string text, bool starts_input) {
  Words words;
  if (!text.empty()) words.push_back(std::move(text));
  for (const PreTokenizer& step : steps) {
    Words finer;
    for (size_t i = 0; i < words.size(); ++i) {
      std::visit([&](const auto& s) { add_words(s, std::move(words[i]), starts_input && i == 0, finer); }, step);
    }
    words = std::move(finer);
  }
  return words;
}

}  // namespace spate::hub
