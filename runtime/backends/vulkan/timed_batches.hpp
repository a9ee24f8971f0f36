#pragma once

#include <mutex>

#include "spate/runtime/backends/vulkan/batch.hpp"

namespace spate::backends::vulkan {

/// A batch, and queries for its timestamps where the device has those.
struct TimedBatch {
  TimedBatch(const Context& context, uint32_t count);

  uint32_t queries;
  Cleanup cleanup;
  VkQueryPool timestamps = VK_NULL_HANDLE;
  Batch batch;
};

/// Keeps some for later recordings. On NVIDIA's driver a new one costs 0.4 ms, which is more than many take to run.
class TimedBatches {
 public:
  struct GiveBack {
    TimedBatches* owner;
    void operator()(TimedBatch* batch) const noexcept;
  };
  using Lent = std::unique_ptr<TimedBatch, GiveBack>;

  explicit TimedBatches(const Context& context);

  Lent take(uint32_t queries);

 private:
  const Context& context_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<TimedBatch>> idle_;
};

}  // namespace spate::backends::vulkan
