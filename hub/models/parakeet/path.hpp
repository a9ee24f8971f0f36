#pragma once

#include <span>

#include "spate/hub/models/recognizer.hpp"
#include "spate/hub/text/tokenizer.hpp"
#include "spate/kernels/listening/decoding.hpp"

namespace spate::hub::parakeet {

struct PathReading {
  Token blank = 0;
  double row_seconds = 0;
  double clip_seconds = 0;
  bool in_segments = false;  ///< Otherwise the clip is at most one.
};

/// What a CTC path says. A word lasts from the first row of its first token to the last row of its last.
Heard read_path(std::span<const kernels::TokenChoice> path, const Tokenizer& tokenizer, const PathReading& reading);

}  // namespace spate::hub::parakeet
