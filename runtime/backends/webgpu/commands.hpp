#pragma once

#include "spate/runtime/backends/webgpu/mark.hpp"
#include "spate/runtime/backends/webgpu/staging.hpp"

namespace spate::backends::webgpu {

/// WebGPU can't submit commands twice, so this keeps a plan's bind groups and encodes it again for each replay.
class Commands final : public hal::Commands {
 public:
  Commands(const Context& context, Staging& staging, const hal::Plan& plan);

  void submit(const hal::Inputs& inputs) override;
  void wait() override;
  std::span<const std::byte> readback() override { return fetched_; }
  std::vector<double> timestamps() override;

 private:
  Owned<WGPUBindGroup> bind(const hal::Dispatch& dispatch, const hal::Range& arguments) const;
  void encode(Batch& batch, size_t index, const hal::Inputs& inputs) const;
  uint32_t queries() const { return 1 + plan_.timestamps(); }
  uint64_t tick_bytes() const { return queries() * sizeof(uint64_t); }

  const Context& context_;
  const hal::Plan& plan_;
  std::unique_ptr<Memory> values_;
  std::unique_ptr<Memory> arguments_;
  std::vector<Owned<WGPUBindGroup>> bind_groups_;  ///< One for each step.
  Owned<WGPUQuerySet> timestamps_;
  std::unique_ptr<Memory> ticks_;
  /// What the plan reads back, then the timestamps, then the mark.
  std::vector<std::byte> fetched_;
  std::unique_ptr<Memory> readback_;
  Mark mark_;
};

}  // namespace spate::backends::webgpu
