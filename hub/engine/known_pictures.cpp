#include "spate/hub/engine/known_pictures.hpp"

#include <algorithm>

namespace spate::hub {

std::shared_ptr<KnownPicture> KnownPictures::find_or_add(const PromptPicture& picture) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(all_, [&](const auto& known) {
    if (picture.known) return known == picture.known;
    return known->tiling.sizes == picture.tiling.sizes && known->identity == picture.identity;
  });
  if (found != all_.end()) {
    all_.splice(all_.begin(), all_, found);
  } else if (picture.known) {
    all_.push_front(picture.known);
  } else {
    all_.push_front(std::make_shared<KnownPicture>(picture.identity, picture.tiling, kFirstPictureToken | added_++));
  }
  std::shared_ptr<KnownPicture> known = all_.front();
  forget_excess();
  return known;
}

std::shared_ptr<KnownPicture> KnownPictures::find_encoded(std::string_view identity) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(all_, [&](const auto& known) { return known->identity == identity && known->is_encoded(); });
  return found == all_.end() ? nullptr : *found;
}

void KnownPictures::clear() {
  const std::scoped_lock lock(mutex_);
  all_.clear();
}

/// A picture that has lost only its features still matches the prefixes that hold it.
void KnownPictures::forget_excess() {
  constexpr size_t kMostPictures = 4096;
  uint64_t features = 0;
  size_t count = 0;
  for (auto at = all_.begin(); at != all_.end();) {
    KnownPicture& known = **at;
    const bool held = at->use_count() > 1;
    features += known.features.size();
    ++count;
    if (!held && features > most_bytes_) {
      known.features = std::vector<std::byte>();
      known.tiles_done = 0;
    }
    at = !held && count > kMostPictures ? all_.erase(at) : std::next(at);
  }
}

}  // namespace spate::hub
