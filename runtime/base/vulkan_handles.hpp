#pragma once

#include <cstdint>
#include <mutex>

#include <vulkan/vulkan_core.h>

namespace spate {

/// A Vulkan device that an application has made, and will destroy.
struct VulkanHandles {
  PFN_vkGetInstanceProcAddr get_instance_proc_addr = nullptr;
  VkInstance instance = VK_NULL_HANDLE;
  uint32_t api_version = 0;  ///< That of the instance's VkApplicationInfo; 1.3 or later.
  VkPhysicalDevice physical_device = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  /// What vkCreateDevice was given, for the features, extensions and queues. It is read at once, and not kept.
  const VkDeviceCreateInfo* create_info = nullptr;
  uint32_t queue_family = 0;  ///< One that can compute.
  VkQueue queue = VK_NULL_HANDLE;
  /// Held during each submission. Give one if another thread may use the queue at that time.
  std::mutex* queue_mutex = nullptr;
};

}  // namespace spate
