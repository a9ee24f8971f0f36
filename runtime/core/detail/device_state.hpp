#pragma once

#include <memory>
#include <string_view>

#include "spate/runtime/core/detail/pipeline_store.hpp"
#include "spate/runtime/core/detail/pool.hpp"
#include "spate/runtime/core/device.hpp"
#include "spate/runtime/hal/device.hpp"

namespace spate {

/// What stands behind a Device. Only that of an application's own device is ever destroyed.
class DeviceState {
 public:
  explicit DeviceState(std::unique_ptr<hal::Device> backend);
  DeviceState(const DeviceState&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;
  ~DeviceState() { pipelines_->clear(); }

  static DeviceState& of(const Device& device) { return device.state_; }
  Device& device() { return device_; }
  hal::Device& backend() const { return *backend_; }
  /// The back end's, with only the matrix units that are in use.
  const DeviceInfo& info() const { return info_; }
  /// One of the levels that the back end offers.
  void use_matrix_units(MatrixUnits level);
  detail::Pool& pool() { return pool_; }
  const std::shared_ptr<detail::PipelineStore>& pipelines() const { return pipelines_; }

  /// For a recording to hold.
  std::shared_ptr<const void> lease() const { return lease_; }
  /// Whether a buffer or a recording of it is alive.
  bool in_use() const { return pool_.in_use() || lease_.use_count() > 1; }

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
  std::shared_ptr<detail::PipelineStore> pipelines_ = std::make_shared<detail::PipelineStore>();
  std::shared_ptr<const void> lease_ = std::make_shared<char>();
  Device device_;
};

}  // namespace spate
