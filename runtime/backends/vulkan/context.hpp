#pragma once

#include <atomic>
#include <mutex>

#include <vk_mem_alloc.h>

#include "spate/runtime/backends/vulkan/driver.hpp"
#include "spate/runtime/backends/vulkan/features.hpp"
#include "spate/runtime/base/vulkan_handles.hpp"

namespace spate::backends::vulkan {

/// An open device, and its one queue.
class Context {
 public:
  /// Opens one with every feature that it offers to kernels.
  explicit Context(hal::Drivers drivers);
  explicit Context(const VulkanHandles& handles);

  void submit(VkCommandBuffer commands, VkFence fence) const;
  /// Has ended when it returns.
  void bind(VkBuffer buffer, const VkSparseMemoryBind& part) const;
  void finish() const;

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
  const bool borrowed = false;  ///< The device is an application's, whose own work shares the queue.
  const Instance instance;
  const Adapter adapter;
  EnabledFeatures enabled;
  Features features;
  MatrixSupport matrices;
  bool controls_subgroup_size = false;
  bool binds_sparsely = false;                 ///< A buffer can have memory behind only part of it.
  mutable std::atomic<uint64_t> reserved = 0;  ///< The size of all such buffers, which has a limit.
  uint32_t queue_family = 0;
  uint32_t timestamp_bits = 0;
  VkDevice device = VK_NULL_HANDLE;
  DeviceApi api;
  VmaAllocator allocator = nullptr;

 private:
  std::vector<VkQueueFamilyProperties> queue_families() const;
  void choose_queue_family();
  void check_queue_family(const VkDeviceCreateInfo& info) const;
  void create_device();
  void note_features(const VkDeviceCreateInfo& info);
  void create_allocator();

  std::mutex own_mutex_;
  std::mutex& queue_mutex_ = own_mutex_;
  VkQueue queue_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

}  // namespace spate::backends::vulkan
