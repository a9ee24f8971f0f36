#include "spate/runtime/vulkan/device.hpp"

#include <cstdio>
#include <map>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/backends/vulkan/device.hpp"
#include "spate/runtime/core/detail/device_state.hpp"
#include "spate/runtime/core/detail/exit.hpp"

namespace spate {

struct VulkanDevice::State {
  explicit State(const VulkanHandles& handles) : device(backends::vulkan::borrow(handles)) {}

  DeviceState device;
  std::mutex mutex;
  /// Steps are ordered by the allocations that they touch, so a buffer must never have two.
  std::map<VkBuffer, std::weak_ptr<Allocation>> wrapped;
};

VulkanDevice::VulkanDevice(const VulkanHandles& handles) : state_(std::make_unique<State>(handles)) {
  detail::watch_for_exit();
}

VulkanDevice::~VulkanDevice() {
  if (!detail::exiting()) {
    if (!state_->device.in_use()) return;
    fmt::print(stderr, "warning: a VulkanDevice is destroyed before its buffers or recordings, so it frees nothing\n");
  }
  [[maybe_unused]] const State* const left_alone = state_.release();
}

Device& VulkanDevice::device() const { return state_->device.device(); }

Buffer VulkanDevice::wrap(VkBuffer buffer, VkDeviceSize size, VkBufferUsageFlags usage) {
  std::unique_ptr<hal::Memory> memory = backends::vulkan::wrap(state_->device.backend(), buffer, size, usage);
  const std::scoped_lock lock(state_->mutex);
  std::erase_if(state_->wrapped, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Allocation> allocation = state_->wrapped[buffer].lock();
  if (!allocation) {
    allocation = state_->device.pool().wrap(std::move(memory));
    state_->wrapped[buffer] = allocation;
  } else if (allocation->memory().bytes() != size) {
    fail("wrap: the buffer is said to have {} bytes, but is already wrapped with {}", size,
         allocation->memory().bytes());
  }
  return {std::move(allocation), 0, size};
}

}  // namespace spate
