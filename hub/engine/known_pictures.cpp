#include "spate/hub/engine/known_pictures.hpp"

#include <algorithm>

namespace spate::hub {

std::shared_ptr<KnownPicture> KnownPictures::find_or_add(const PromptPicture& picture) {
  const auto found = std::ranges::find_if(all_, [&](const auto& known) {
    return known->tiling.sizes == picture.tiling.sizes && known->identity == picture.identity;
  });
  if (found != all_.end()) {
    all_.splice(all_.begin(), all_, found);
  } else {
    all_.push_front(std::make_shared<KnownPicture>(picture.identity, picture.tiling, kFirstPictureToken | added_++));
  }
  std::shared_ptr<KnownPicture> known = all_.front();
  forget_excess();
  return known;
}

/// A picture that has lost only its features still matches the prefixes that hold it.
void KnownPictures::forget_excess() {
  constexpr uint64_t kLeastCost = 64 << 10;  // So that tiny files can't make the list long.
  uint64_t features = 0;
  uint64_t identities = 0;
  for (auto at = all_.begin(); at != all_.end();) {
    KnownPicture& known = **at;
    const bool held = at->use_count() > 1;
    features += known.features.size();
    identities += std::max<uint64_t>(known.identity.size(), kLeastCost);
    if (!held && features > most_bytes_) {
      known.features = std::vector<std::byte>();
      known.tiles_done = 0;
    }
    at = !held && identities > most_bytes_ ? all_.erase(at) : std::next(at);
  }
}

}  // namespace spate::hub
