#pragma once

#include <atomic>
#include <list>
#include <mutex>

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
  std::atomic<uint32_t> tiles_done = 0;
};

/// Remembers one model's pictures in the host's memory, where they outlast both the tower and the cache. One that is
/// held keeps its features.
class KnownPictures {
 public:
  /// The limit is for the features.
  explicit KnownPictures(uint64_t most_bytes = uint64_t{256} << 20) : most_bytes_(most_bytes) {}

  /// For the engine's thread. Others go for it, the least recently used first.
  std::shared_ptr<KnownPicture> find_or_add(const PromptPicture& picture);
  /// For any thread; null unless it has all its features.
  std::shared_ptr<KnownPicture> find_encoded(std::string_view identity);
  void clear();

 private:
  void forget_excess();

  uint64_t most_bytes_;
  std::mutex mutex_;
  std::list<std::shared_ptr<KnownPicture>> all_;  ///< The latest first.
  uint32_t added_ = 0;
};

}  // namespace spate::hub
