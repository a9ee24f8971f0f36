#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace spate::hub::kokoro {

/// Some of an utterance's frames.
struct Piece {
  uint32_t first = 0;
  uint32_t frames = 0;

  bool operator==(const Piece&) const = default;
};

/// Covers the tokens' frames with pieces of at most `most_frames`, which is 8 or more. When there are several, none has
/// under a quarter of that, and each ends in the longest pause or space of its second half, if it has one.
std::vector<Piece> cut_into_pieces(std::span<const uint32_t> tokens, std::span<const uint32_t> durations,
                                   uint32_t most_frames);

}  // namespace spate::hub::kokoro
