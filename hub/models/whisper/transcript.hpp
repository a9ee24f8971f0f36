#pragma once

#include <optional>
#include <span>
#include <vector>

#include "spate/hub/models/recognizer.hpp"
#include "spate/hub/models/whisper/config.hpp"
#include "spate/hub/text/tokenizer.hpp"

namespace spate::hub::whisper {

/// The part of a clip that the encoder was given.
struct Window {
  uint32_t first_row = 0;
  double clip_seconds = 0;
};

struct Transcript {
  std::vector<TimedText> segments;
  /// Where the decoder stopped short of the clip's end, the row from which to listen again.
  std::optional<uint32_t> resume_at;
};

/// What the decoder's tokens say, up to the one that ends them. Unless `timed`, it is at most one segment.
Transcript read_transcript(std::span<const Token> tokens, const Tokenizer& tokenizer, const SpecialTokens& special,
                           const Window& window, bool timed);

}  // namespace spate::hub::whisper
