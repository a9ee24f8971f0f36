#pragma once

#include <list>

#include "spate/hub/engine/prompt.hpp"
#include "spate/hub/layers/pass.hpp"

namespace spate::hub {

/// A picture that an engine has met.
struct KnownPicture {
  bool is_encoded() const { return tiles_done == tiling.tiles(); }

  std::string identity;
  seeing::Tiling tiling;
  /// It stands for each of the picture's tokens in a sequence, so a cached prefix matches only the same picture.
  Token token = 0;
  std::vector<std::byte> features;  ///< [token][width] in the decoder's precision, of the tiles that are done.
  uint32_t tiles_done = 0;
};

/// Remembers pictures in the host's memory, where they outlast both the tower and the cache.
class KnownPictures {
 public:
  /// The limit holds for the features, and again for the identities.
  explicit KnownPictures(uint64_t most_bytes) : most_bytes_(most_bytes) {}

  /// Others go for it, the least recently used first, but none that is still held.
  std::shared_ptr<KnownPicture> find_or_add(const PromptPicture& picture);

 private:
  void forget_excess();

  uint64_t most_bytes_;
  std::list<std::shared_ptr<KnownPicture>> all_;  ///< The latest first.
  uint32_t added_ = 0;
};

}  // namespace spate::hub
