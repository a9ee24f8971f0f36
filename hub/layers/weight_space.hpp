#pragma once

#include <functional>
#include <future>
#include <vector>

#include "spate/runtime/core/device.hpp"

namespace spate::hub {

/// Where a model's weights go.
struct Destination {
  Device* device = nullptr;  ///< With none, they are only checked and measured.
  /// Called before each allocation and each large copy. It may throw, to end the load.
  std::function<void()> on_progress;
};

/// Hands out the memory for a model's tensors. Drivers round each allocation up, by as much as 2 MiB, so tensors whose
/// sizes are known beforehand share a few large ones.
class WeightSpace {
 public:
  /// `planned` is `sizes()` of a space that has measured the same load.
  explicit WeightSpace(Destination destination, std::vector<uint64_t> planned = {})
      : destination_(std::move(destination)), planned_(std::move(planned)) {}

  /// Both give none when it only measures.
  Buffer take(uint64_t bytes);
  Buffer take_on_host(uint64_t bytes);
  void write(const Buffer& to, std::span<const std::byte> bytes) const;
  /// The same on another thread, if one is to be had. The bytes must stay until the result has been waited for, or is
  /// destroyed.
  std::future<void> begin_write(const Buffer& to, std::span<const std::byte> bytes) const;

  bool only_measures() const { return destination_.device == nullptr; }
  const std::vector<uint64_t>& sizes() const { return sizes_; }
  /// Of all that was taken, and of the part that was for the host's memory.
  uint64_t bytes() const { return bytes_; }
  uint64_t host_bytes() const { return host_bytes_; }

 private:
  Destination destination_;
  std::vector<uint64_t> planned_;
  std::vector<uint64_t> sizes_;
  uint64_t bytes_ = 0;
  uint64_t host_bytes_ = 0;
  Buffer rest_;  ///< Of the last allocation.
};

}  // namespace spate::hub
