#include "spate/runtime/backends/vulkan/batch.hpp"

#include <chrono>

#include "spate/runtime/backends/common/dropped_work.hpp"

namespace spate::backends::vulkan {
namespace {

/// Waking from a blocking wait takes tens of microseconds, which shows in work shorter than this.
constexpr std::chrono::milliseconds kSpin{20};

constexpr Scope kOwnWork = kKernels | kTransfers | kLaunches;
constexpr Scope kAnyWork{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_READ_BIT, VK_ACCESS_MEMORY_WRITE_BIT};

}  // namespace

Batch::Batch(const Context& context) : context_(context), mark_(Memory::allocate(context, 4, Place::Host)) {
  const DeviceApi& api = context.api;
  pool_ = context.create(
      api.vkCreateCommandPool, api.vkDestroyCommandPool,
      {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = context.queue_family}, cleanup_);
  fence_ =
      context.create(api.vkCreateFence, api.vkDestroyFence, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, cleanup_);
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = pool_,
                                         .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                         .commandBufferCount = 1};
  check(api.vkAllocateCommandBuffers(context.device, &info, &commands_), "vkAllocateCommandBuffers");
}

void Batch::begin() {
  check(context_.api.vkResetCommandPool(context_.device, pool_, 0), "vkResetCommandPool");
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(context_.api.vkBeginCommandBuffer(commands_, &info), "vkBeginCommandBuffer");
  barrier(context_.borrowed ? kAnyWork : kOwnWork, kOwnWork);
}

bool Batch::clear() noexcept {
  return fence_is_clear_ && context_.api.vkResetCommandPool(context_.device, pool_, 0) == VK_SUCCESS;
}

void Batch::barrier(const Scope& before, const Scope& after) {
  const VkMemoryBarrier memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = before.writes,
                               .dstAccessMask = after.reads | after.writes};
  context_.api.vkCmdPipelineBarrier(commands_, before.stages, after.stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

void Batch::copy(const hal::Range& from, const hal::Range& to) {
  const VkBufferCopy region{.srcOffset = from.offset, .dstOffset = to.offset, .size = from.bytes};
  context_.api.vkCmdCopyBuffer(commands_, transfer_source(from), transfer_destination(to), 1, &region);
}

void Batch::end() {
  barrier(kOwnWork, kTransfers);
  context_.api.vkCmdFillBuffer(commands_, mark_->buffer(), 0, 4, UINT32_MAX);
  barrier(kOwnWork, context_.borrowed ? kAnyWork | kHost : kHost);
  check(context_.api.vkEndCommandBuffer(commands_), "vkEndCommandBuffer");
}

void Batch::submit() {
  mark_->mapped()[0] = std::byte{0};
  fence_is_clear_ = false;
  context_.submit(commands_, fence_);
  running_ = true;
}

void Batch::wait() {
  if (!std::exchange(running_, false)) return;
  const DeviceApi& api = context_.api;
  VkResult status = VK_NOT_READY;
  if (!context_.adapter.is_software()) {  // A software driver needs the core itself.
    const auto until = std::chrono::steady_clock::now() + kSpin;
    while (status == VK_NOT_READY && std::chrono::steady_clock::now() < until) {
      status = api.vkGetFenceStatus(context_.device, fence_);
    }
  }
  if (status == VK_NOT_READY) status = api.vkWaitForFences(context_.device, 1, &fence_, VK_TRUE, UINT64_MAX);
  check(status, "waiting for the device");
  check(api.vkResetFences(context_.device, 1, &fence_), "vkResetFences");
  fence_is_clear_ = true;
  if (mark_->mapped()[0] == std::byte{0}) refuse_dropped_work("Vulkan");
}

}  // namespace spate::backends::vulkan
