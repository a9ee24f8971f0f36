#include "spate/hub/models/parakeet/path.hpp"

#include <algorithm>

namespace spate::hub::parakeet {
namespace {

// A segment suits a subtitle: it ends with a sentence or at a pause, and before it grows too long.
constexpr double kPauseSeconds = 0.7;
constexpr double kLongestSegment = 8;

bool is_blank(const std::string& text) { return text.find_first_not_of(' ') == std::string::npos; }

void add_piece(std::vector<TimedText>& words, const TimedText& piece) {
  if (piece.text.empty()) return;
  if (words.empty()) {
    words.push_back(piece);
    if (!piece.text.starts_with(' ')) words.back().text.insert(0, " ");
  } else if (piece.text.starts_with(' ') && !is_blank(words.back().text)) {
    words.push_back(piece);
  } else {
    // A space that is a token of its own may come long before its word.
    if (is_blank(words.back().text)) words.back().start = piece.start;
    words.back().text += piece.text;
    words.back().end = piece.end;
  }
}

bool ends_before(const TimedText& segment, const TimedText& word) {
  return std::string_view(".?!").contains(segment.text.back()) || word.start - segment.end >= kPauseSeconds ||
         word.end - segment.start > kLongestSegment;
}

}  // namespace

Heard read_path(std::span<const kernels::TokenChoice> path, const Tokenizer& tokenizer, const PathReading& reading) {
  const auto seconds_at = [&](size_t row) {
    return std::min(static_cast<double>(row) * reading.row_seconds, reading.clip_seconds);
  };
  Heard heard;
  StreamDecoder decoder(tokenizer, true);
  TimedText piece;
  double sum = 0;
  size_t count = 0;
  for (size_t first = 0, end = 0; first < path.size(); first = end) {
    const Token token = path[first].token;
    while (end < path.size() && path[end].token == token) ++end;
    if (token == reading.blank) continue;
    piece = {.text = decoder.push(token), .start = seconds_at(first), .end = seconds_at(end)};
    add_piece(heard.words, piece);
    sum += path[first].log_probability;
    ++count;
  }
  piece.text = decoder.finish();
  add_piece(heard.words, piece);
  if (!heard.words.empty() && is_blank(heard.words.back().text)) heard.words.pop_back();
  if (count > 0) heard.log_probability = static_cast<float>(sum / static_cast<double>(count));

  for (const TimedText& word : heard.words) {
    if (heard.segments.empty() || (reading.in_segments && ends_before(heard.segments.back(), word))) {
      heard.segments.push_back(word);
    } else {
      heard.segments.back().text += word.text;
      heard.segments.back().end = word.end;
    }
  }
  return heard;
}

}  // namespace spate::hub::parakeet
