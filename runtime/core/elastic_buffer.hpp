#pragma once

#include "spate/runtime/core/device.hpp"

namespace spate {

/// A buffer that grows and shrinks, and keeps its content. Where the device can, it does so in place: its addresses are
/// reserved once, and recordings that use it stay good. Elsewhere it is copied. It serves one thread at a time.
class ElasticBuffer {
 public:
  /// It starts empty.
  ElasticBuffer(Device& device, uint64_t most_bytes);

  bool in_place() const { return in_place_; }
  /// In place it spans `most_bytes`, and a kernel that touches any beyond `bytes()` can lose the device. Otherwise it
  /// is a new one after each `resize`.
  const Buffer& buffer() const { return buffer_; }
  uint64_t bytes() const { return bytes_; }
  /// The memory behind it, which in place can be a quarter more than `bytes()`, and comes in whole granules.
  uint64_t held() const;
  /// What it would hold after a resize to that size.
  uint64_t held_at(uint64_t bytes) const;
  /// The largest size, up to this one, to which it can shrink and hold no more.
  uint64_t snug_size(uint64_t bytes) const;

  /// Comes after all submitted work. What it frees goes back to the driver. Throws OutOfMemory, and is then as it was.
  void resize(uint64_t bytes);

 private:
  Device* device_;
  uint64_t most_bytes_;
  uint64_t bytes_ = 0;
  bool in_place_ = false;
  Buffer buffer_;
};

}  // namespace spate
