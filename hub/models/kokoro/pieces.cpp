#include "spate/hub/models/kokoro/pieces.hpp"

#include <algorithm>
#include <numeric>

namespace spate::hub::kokoro {
namespace {

/// The ids up to this one are the padding, the punctuation and the space.
constexpr uint32_t kLastSilentId = 16;

uint32_t best_cut(std::span<const uint32_t> tokens, std::span<const uint32_t> durations, uint32_t earliest,
                  uint32_t latest) {
  uint32_t cut = latest;
  uint32_t longest = 0;
  uint32_t start = 0;
  for (size_t i = 0; i < tokens.size(); start += durations[i++]) {
    const uint32_t middle = start + (durations[i] / 2);
    if (tokens[i] > kLastSilentId || middle < earliest || middle > latest || durations[i] < longest) continue;
    longest = durations[i];
    cut = middle;
  }
  return cut;
}

}  // namespace

std::vector<Piece> cut_into_pieces(std::span<const uint32_t> tokens, std::span<const uint32_t> durations,
                                   uint32_t most_frames) {
  const uint32_t total = std::reduce(durations.begin(), durations.end());
  std::vector<Piece> pieces;
  uint32_t first = 0;
  while (total - first > most_frames) {
    const uint32_t latest = std::min(first + most_frames, total - (most_frames / 4));
    const uint32_t cut = best_cut(tokens, durations, first + (most_frames / 2), latest);
    pieces.push_back({first, cut - first});
    first = cut;
  }
  pieces.push_back({first, total - first});
  return pieces;
}

}  // namespace spate::hub::kokoro
