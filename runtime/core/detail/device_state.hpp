#pragma once

#include <memory>
#include <string_view>

#include "spate/runtime/core/detail/pool.hpp"
#include "spate/runtime/core/device.hpp"
#include "spate/runtime/hal/device.hpp"

namespace spate {

/// What stands behind a Device. It is never destroyed.
class DeviceState {
 public:
  explicit DeviceState(std::unique_ptr<hal::Device> backend);

  static DeviceState& of(const Device& device) { return device.state_; }
  Device& device() { return device_; }
  hal::Device& backend() const { return *backend_; }
  /// The back end's, with only the matrix units that are in use.
  const DeviceInfo& info() const { return info_; }
  /// One of the levels that the back end offers.
  void use_matrix_units(MatrixUnits level);
  detail::Pool& pool() { return pool_; }

  /// Throws an Error, which calls the buffer `subject`, when it is another device's. None gives an empty range.
  hal::Range range_of(const Buffer& buffer, std::string_view subject) const;
  /// Stands in for "none". The one for reading holds zeros; WebGPU wouldn't let one buffer serve as both.
  const hal::Memory& placeholder(bool written) const { return written ? *sink_ : *zeros_; }

 private:
  std::unique_ptr<hal::Device> backend_;
  DeviceInfo info_;
  detail::Pool pool_;
  std::unique_ptr<hal::Memory> zeros_;
  std::unique_ptr<hal::Memory> sink_;
  Device device_;
};

}  // namespace spate
