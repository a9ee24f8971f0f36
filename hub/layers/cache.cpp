#include "spate/hub/layers/cache.hpp"

#include <algorithm>
#include <utility>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {

Cache::Cache(Device& device, const CacheShape& shape, Scalar scalar, uint32_t slots)
    : device_(device),
      page_bytes_(uint64_t{kPageTokens} * shape.attention.kv_heads * shape.attention.stored_size() * bytes_of(scalar)),
      attention_(shape.attention_layers),
      recurrent_(shape.recurrent_layers) {
  const uint64_t numbers = uint64_t{slots} * shape.recurrent.width() * shape.recurrent.key_size;
  if (numbers > UINT32_MAX)
    fail("{} sequences need {} numbers of state; the kernels index at most 2^32", slots, numbers);
  for (States& states : recurrent_) {
    states = {.history = device.allocate<float>(uint64_t{slots} * shape.recurrent.channels() * kMostDeltaTaps),
              .state = device.allocate<float>(numbers)};
  }
}

void Cache::resize(uint32_t pages) {
  const uint64_t bytes = pages * page_bytes_;
  if (bytes / 2 > UINT32_MAX) {
    fail("a cache of {} tokens needs {} bytes of keys a layer; the kernels index at most 8 GiB", pages * kPageTokens,
         bytes);
  }
  // A layer at a time, so that the old and the new cache never have to fit together. If the device fills up on the
  // way, every layer still has the smaller size's pages.
  pages_ = std::min(pages, pages_);
  for (Pages& layer : attention_) {
    Recorder recorder(device_);
    Pages moved = layer;
    for (Buffer* buffer : {&moved.keys, &moved.values}) {
      const Buffer old = std::exchange(*buffer, bytes == 0 ? Buffer() : device_.allocate(bytes));
      if (pages_ > 0) recorder.copy(old.view(0, pages_ * page_bytes_), buffer->view(0, pages_ * page_bytes_));
    }
    if (pages_ > 0) recorder.finish().run();
    const bool frees = static_cast<bool>(std::exchange(layer, moved).keys);
    if (frees) device_.trim();
  }
  pages_ = pages;
}

uint64_t Cache::bytes() const {
  uint64_t total = 0;
  for (const Pages& layer : attention_) total += layer.keys.bytes() + layer.values.bytes();
  for (const States& layer : recurrent_) total += layer.history.bytes() + layer.state.bytes();
  return total;
}

}  // namespace spate::hub
