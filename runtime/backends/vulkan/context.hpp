#pragma once

#include <mutex>

#include <vk_mem_alloc.h>

#include "spate/runtime/backends/vulkan/driver.hpp"

namespace spate::backends::vulkan {

/// An open device, with every feature that it offers to kernels, and its one queue.
class Context {
 public:
  explicit Context(hal::Drivers drivers);

  void submit(VkCommandBuffer commands, VkFence fence) const;

  /// Makes a handle with a vkCreate function, which `cleanup` will give to `destroy`.
  template <typename Info, typename Handle>
  Handle create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info,
                Cleanup& cleanup) const {
    Handle handle = VK_NULL_HANDLE;
    const VkResult result = make(device, &info, nullptr, &handle);
    if (result == VK_SUCCESS) cleanup.add([this, destroy, handle] { destroy(device, handle, nullptr); });
    check(result, "creating an object");
    return handle;
  }

  const bool validating;
  const Instance instance;
  const Adapter adapter;
  Features features;
  MatrixSupport matrices;
  bool controls_subgroup_size = false;
  uint32_t queue_family = 0;
  uint32_t timestamp_bits = 0;
  VkDevice device = VK_NULL_HANDLE;
  DeviceApi api;
  VmaAllocator allocator = nullptr;

 private:
  void choose_queue_family();
  void create_device();
  void create_allocator();

  mutable std::mutex queue_mutex_;
  VkQueue queue_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

}  // namespace spate::backends::vulkan
