#pragma once

#include "spate/runtime/backends/vulkan/memory.hpp"

namespace spate::backends::vulkan {

/// One side of a barrier.
struct Scope {
  VkPipelineStageFlags stages = 0;
  VkAccessFlags reads = 0;
  VkAccessFlags writes = 0;

  constexpr Scope operator|(const Scope& other) const {
    return {stages | other.stages, reads | other.reads, writes | other.writes};
  }
};
inline constexpr Scope kKernels{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT,
                                VK_ACCESS_SHADER_WRITE_BIT};
inline constexpr Scope kTransfers{VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT,
                                  VK_ACCESS_TRANSFER_WRITE_BIT};
inline constexpr Scope kLaunches{VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                 VK_ACCESS_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT};
inline constexpr Scope kHost{VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT};

/// A command buffer, with a pool and a fence of its own so that threads share nothing.
class Batch {
 public:
  explicit Batch(const Context& context);

  VkCommandBuffer commands() const { return commands_; }

  /// Starts recording anew, with a barrier against all work submitted before.
  void begin();
  void barrier(const Scope& before, const Scope& after);
  void copy(const hal::Range& from, const hal::Range& to);
  /// Ends with a mark that the host can see, and makes what was copied to the host visible too.
  void end();

  void submit();
  /// Returns at once when nothing is running. Throws an Error when the mark is missing.
  void wait();
  /// Drops what was recorded, and gives whether the batch is fit for another use.
  bool clear() noexcept;

 private:
  const Context& context_;
  std::unique_ptr<Memory> mark_;
  Cleanup cleanup_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
  bool running_ = false;
  bool fence_is_clear_ = true;
};

}  // namespace spate::backends::vulkan
