#pragma once

#include "spate/runtime/backends/vulkan/staging.hpp"
#include "spate/runtime/backends/vulkan/timed_batches.hpp"

namespace spate::backends::vulkan {

/// A command buffer that is recorded once.
class Commands final : public hal::Commands {
 public:
  Commands(const Context& context, Staging& staging, TimedBatches& batches, const hal::Plan& plan);

  void submit(const hal::Inputs& inputs) override;
  void wait() override { batch_.wait(); }
  std::span<const std::byte> readback() override { return readback_->mapped(); }
  std::vector<double> timestamps() override;

 private:
  void allocate_inputs(const hal::Plan& plan);
  void create_descriptor_pool(const hal::Plan& plan);
  void record(const hal::Plan& plan, Staging& staging);
  void record(const hal::Dispatch& dispatch, const hal::Range& arguments);
  void bind(const hal::Dispatch& dispatch, const hal::Range& arguments);
  uint64_t dynamic_address() const { return inputs_ ? inputs_->address() : 0; }

  const Context& context_;
  /// The dynamic values, then from `grids_offset_` the dynamic grids.
  std::unique_ptr<Memory> inputs_;
  uint64_t grids_offset_;
  std::unique_ptr<Memory> staged_inputs_;  ///< Only where the host can't write the device's memory.
  std::unique_ptr<Memory> arguments_;
  std::unique_ptr<Memory> readback_;
  Cleanup cleanup_;
  VkDescriptorPool descriptors_ = VK_NULL_HANDLE;
  const hal::Pipeline* bound_ = nullptr;
  TimedBatches::Lent timed_;
  Batch& batch_ = timed_->batch;
};

}  // namespace spate::backends::vulkan
