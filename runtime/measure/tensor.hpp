#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "spate/runtime/core/recorder.hpp"

namespace spate {

/// A buffer of numbers for a measurement, with the content that `fill` gives it. That content repeats one block, so
/// gigabytes take a millisecond to make, and the host knows every element without reading any. Copies are cheap.
class Tensor : public Buffer {
 public:
  Tensor() = default;

  /// Evenly spread over [low, high), before rounding to the scalar. Integers are rounded down.
  static Tensor random(Device& device, Scalar scalar, uint64_t count, uint64_t seed, double low = -1, double high = 1);
  static Tensor of(Device& device, Scalar scalar, std::span<const double> numbers);
  /// With every bit set, which for a float is a NaN.
  static Tensor poisoned(Device& device, Scalar scalar, uint64_t count);

  Scalar scalar() const { return scalar_; }
  uint64_t size() const { return bytes() / bytes_of(scalar_); }
  template <typename T>
  BufferOf<T> as() const {
    return BufferOf<T>(*this);
  }

  /// Writes the content to the device. Until then the buffer holds anything.
  void fill() const;
  /// An element of that content.
  double operator[](uint64_t index) const;
  /// What the device holds now at those places.
  std::vector<double> read(std::span<const uint64_t> indices) const;

 private:
  Tensor(Device& device, Scalar scalar, uint64_t count, std::vector<std::byte> block);

  Device* device_ = nullptr;
  Scalar scalar_ = Scalar::F32;
  std::shared_ptr<const std::vector<std::byte>> block_;
};

}  // namespace spate
