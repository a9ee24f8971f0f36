#include "spate/hub/models/whisper/transcript.hpp"

#include <algorithm>

namespace spate::hub::whisper {
namespace {

/// Less than this holds no word, and Whisper would make one up.
constexpr double kShortestRest = 0.2;

}  // namespace

Transcript read_transcript(std::span<const Token> tokens, const Tokenizer& tokenizer, const SpecialTokens& special,
                           const Window& window, bool timed) {
  const auto seconds_at = [&](uint32_t row) { return std::min(row * kRowSeconds, window.clip_seconds); };
  Transcript transcript;
  StreamDecoder decoder(tokenizer, true);
  std::string text;
  uint32_t opened = window.first_row;
  const auto close = [&](double end) {
    text += decoder.finish();
    if (text.find_first_not_of(' ') != std::string::npos) {
      transcript.segments.push_back({.text = text, .start = seconds_at(opened), .end = end});
    }
    text.clear();
  };

  // Times alternate between opening a segment and closing it.
  bool is_open = false;
  uint32_t closed = window.first_row;
  for (const Token token : tokens) {
    if (token < special.end) text += decoder.push(token);
    if (token < special.first_time() || !timed) continue;
    const uint32_t row = window.first_row + (token - special.first_time());
    if (is_open) {
      close(seconds_at(row));
      closed = row;
    } else {
      opened = row;
    }
    is_open = !is_open;
  }

  // A segment that is opened after another, and never closed, is the model's way to ask for the rest again.
  if (!is_open || closed == window.first_row) {
    close(window.clip_seconds);
  } else if (seconds_at(closed) + kShortestRest <= window.clip_seconds) {
    transcript.resume_at = closed;
  }
  return transcript;
}

}  // namespace spate::hub::whisper
