#pragma once

#include <memory>

#include "spate/runtime/base/vulkan_handles.hpp"
#include "spate/runtime/core/device.hpp"

namespace spate {

/// Runs kernels on an application's own Vulkan device, with only the features that it enabled. Each submission is
/// ordered after all that is on the queue, and before all that follows, so the application needs no barrier.
///
/// Destroy its buffers and recordings first, then this, then the VkDevice. Kernels and registries may outlive it.
class VulkanDevice {
 public:
  /// Throws an Error that says what is missing or unfit.
  explicit VulkanDevice(const VulkanHandles& handles);
  VulkanDevice(const VulkanDevice&) = delete;
  VulkanDevice& operator=(const VulkanDevice&) = delete;
  ~VulkanDevice();

  Device& device() const;

  /// A view of the whole of a buffer, given the size and the usage that it was made with. It stays the application's,
  /// and must outlive its views and the recordings that use them. Throws an Error when kernels can't use it.
  Buffer wrap(VkBuffer buffer, VkDeviceSize size, VkBufferUsageFlags usage);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace spate
