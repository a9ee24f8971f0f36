#include "spate/hub/engine/placed_pictures.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {

PlacedPictures::PlacedPictures(PromptPictures pictures, std::vector<Token>& prompt, KnownPictures& known,
                               bool with_lags) {
  if (pictures.empty()) return;
  const Token placeholder = pictures[0].vision->token;
  int64_t wanted = 0;
  for (const auto& picture : pictures) wanted += picture.tokens();
  if (const int64_t given = std::ranges::count(prompt, placeholder); given != wanted)
    fail("the prompt has {} tokens for pictures, and its pictures need {}", given, wanted);
  // The last token goes through a step, which takes no embeddings.
  if (prompt.back() == placeholder) fail("the prompt ends with a picture, and must end with text");

  for (uint32_t at = 0; PromptPicture& picture : pictures) {
    while (prompt[at] != placeholder) ++at;
    picture.known = known.find_or_add(picture);
    Placed placed{.picture = std::move(picture), .first = at};
    for (uint32_t left = placed.picture.tokens(); left > 0; ++at) {
      if (prompt[at] != placeholder) continue;
      prompt[at] = placed.picture.known->token;
      --left;
    }
    placed.end = at;
    if (with_lags) add_lags(placed);
    all_.push_back(std::move(placed));
  }
}

/// All of a picture is at one time, and its places down and across count from there. Text goes on after the furthest.
void PlacedPictures::add_lags(const Placed& placed) {
  const auto [across, down] = placed.picture.vision->tokens_of_tile(placed.picture.tiling);
  const uint32_t count = placed.end - placed.first;
  if (count != across * down) bug("a picture of {} x {} tokens spans {}", across, down, count);
  const uint32_t before = last_lag();
  lags_.resize(placed.first, {before, before, before});
  for (uint32_t i = 0; i < count; ++i)
    lags_.push_back({before + i, before + i - (i / across), before + i - (i % across)});
  const uint32_t after = before + count - std::max(across, down);
  lags_.push_back({after, after, after});
}

const PlacedPictures::Placed* PlacedPictures::first_unencoded(uint32_t first, uint32_t end) const {
  const auto found = std::ranges::find_if(
      all_, [&](const Placed& one) { return one.first < end && one.end > first && !one.picture.known->is_encoded(); });
  return found == all_.end() ? nullptr : &*found;
}

void PlacedPictures::drop_pixels() {
  for (Placed& placed : all_) {
    if (placed.picture.known->is_encoded()) placed.picture.pixels.reset();
  }
}

PictureInputs PlacedPictures::inputs(std::span<const Token> tokens, uint32_t first, uint32_t end) const {
  PictureInputs result;
  for (const Placed& placed : all_) {
    if (placed.first >= end || placed.end <= first) continue;
    const KnownPicture& known = *placed.picture.known;
    const size_t row = known.features.size() / placed.picture.tokens();
    const auto bytes_before = [&](uint32_t at) {
      const uint32_t length = std::clamp(at, placed.first, placed.end) - placed.first;
      return row * std::ranges::count(tokens.subspan(placed.first, length), known.token);
    };
    const size_t skipped = bytes_before(first);
    result.features.append_range(std::span(known.features).subspan(skipped, bytes_before(end) - skipped));
  }
  for (size_t at = first; at < end && !lags_.empty(); ++at)
    result.lags.push_back(lags_[std::min(at, lags_.size() - 1)]);
  return result;
}

}  // namespace spate::hub
