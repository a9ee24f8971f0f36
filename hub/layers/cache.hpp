#pragma once

#include <vector>

#include "spate/hub/layers/mixers.hpp"

namespace spate::hub {

inline constexpr uint32_t kPageTokens = 128;  // PAGE_TOKENS in heads.splash.
constexpr uint32_t pages_for(uint32_t tokens) { return (tokens + kPageTokens - 1) / kPageTokens; }

/// What a model remembers of a sequence.
struct CacheShape {
  uint32_t attention_layers = 0;
  AttentionShape attention;
  uint32_t recurrent_layers = 0;
  DeltaShape recurrent;
};

/// Every layer's memory of all sequences: keys and values in pages, which any sequence may take, and a recurrent state
/// in each sequence's slot.
class Cache {
 public:
  struct Pages {
    Buffer keys;
    Buffer values;
  };
  struct States {
    BufferOf<float> history;
    BufferOf<float> state;
  };

  Cache(Device& device, const CacheShape& shape, Scalar scalar, uint32_t slots);

  /// The pages that remain keep their content. The buffers are new, so record again.
  void resize(uint32_t pages);
  uint32_t pages() const { return pages_; }
  uint64_t bytes() const;

  const Pages& attention(size_t layer) const { return attention_.at(layer); }
  const States& recurrent(size_t layer) const { return recurrent_.at(layer); }

 private:
  Device& device_;
  uint64_t page_bytes_;
  uint32_t pages_ = 0;
  std::vector<Pages> attention_;
  std::vector<States> recurrent_;
};

}  // namespace spate::hub
