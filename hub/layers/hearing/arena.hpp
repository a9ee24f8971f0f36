#pragma once

#include "spate/hub/layers/weight_space.hpp"

namespace spate::hub::hearing {

/// Hands out a model's working memory, or with no device only measures it. Each buffer is an allocation of its own,
/// since views of one would have to share a binding.
class Arena {
 public:
  Arena(Device* device, Scalar precision) : space_({.device = device}), precision_(precision) {}

  /// In the working precision.
  Buffer numbers(uint64_t count) { return space_.take(count * bytes_of(precision_)); }
  template <typename T>
  BufferOf<T> of(uint64_t count) {
    return BufferOf<T>(space_.take(count * sizeof(T)));
  }
  /// For what the host writes and a kernel reads once. It counts as if it were on the device, where it may have to be.
  template <typename T>
  BufferOf<T> on_host(uint64_t count) {
    return BufferOf<T>(space_.take_on_host(count * sizeof(T)));
  }

  uint64_t bytes() const { return space_.bytes(); }

 private:
  WeightSpace space_;
  Scalar precision_;
};

/// The numbers from `first` on.
inline Buffer numbers_from(const Buffer& buffer, uint64_t first, Scalar precision) {
  const uint64_t skipped = first * bytes_of(precision);
  return buffer.view(skipped, buffer.bytes() - skipped);
}

}  // namespace spate::hub::hearing
