#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <vulkan/vulkan_core.h>

#include "spate/runtime/backends/common/cleanup.hpp"
#include "spate/runtime/hal/device.hpp"

namespace spate::backends::vulkan {

// clang-format off
#define SPATE_VULKAN_INSTANCE_FUNCTIONS(X) \
  X(vkCreateDevice) X(vkDestroyInstance) X(vkEnumerateDeviceExtensionProperties) X(vkEnumeratePhysicalDevices) \
  X(vkGetDeviceProcAddr) X(vkGetPhysicalDeviceFeatures2) X(vkGetPhysicalDeviceMemoryProperties) \
  X(vkGetPhysicalDeviceProperties) X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceQueueFamilyProperties) \
  X(vkGetPhysicalDeviceMemoryProperties2)

#define SPATE_VULKAN_DEVICE_FUNCTIONS(X) \
  X(vkAllocateCommandBuffers) X(vkAllocateDescriptorSets) X(vkBeginCommandBuffer) X(vkCmdBindDescriptorSets) \
  X(vkCmdBindPipeline) X(vkCmdCopyBuffer) X(vkCmdDispatch) X(vkCmdDispatchIndirect) X(vkCmdFillBuffer) \
  X(vkCmdPipelineBarrier) X(vkCmdPushConstants) X(vkCmdResetQueryPool) X(vkCmdWriteTimestamp) X(vkCreateCommandPool) \
  X(vkCreateComputePipelines) X(vkCreateDescriptorPool) X(vkCreateDescriptorSetLayout) X(vkCreateFence) \
  X(vkCreatePipelineLayout) X(vkCreateQueryPool) X(vkCreateShaderModule) X(vkDestroyCommandPool) \
  X(vkDestroyDescriptorPool) X(vkDestroyDescriptorSetLayout) X(vkDestroyDevice) X(vkDestroyFence) X(vkDestroyPipeline) \
  X(vkDestroyPipelineLayout) X(vkDestroyQueryPool) X(vkDestroyShaderModule) X(vkEndCommandBuffer) \
  X(vkGetBufferDeviceAddress) X(vkGetDeviceQueue) X(vkGetFenceStatus) X(vkGetQueryPoolResults) X(vkQueueSubmit) \
  X(vkResetCommandPool) X(vkResetFences) X(vkUpdateDescriptorSets) X(vkWaitForFences) X(vkCreateBuffer) \
  X(vkDestroyBuffer) X(vkGetBufferMemoryRequirements) X(vkQueueBindSparse) X(vkQueueWaitIdle)
// clang-format on

#define SPATE_VULKAN_DECLARE(name) PFN_##name name = nullptr;
struct InstanceApi {
  PFN_vkGetInstanceProcAddr vkGetInstanceProcAddr = nullptr;
  SPATE_VULKAN_INSTANCE_FUNCTIONS(SPATE_VULKAN_DECLARE)
};
struct DeviceApi {
  SPATE_VULKAN_DEVICE_FUNCTIONS(SPATE_VULKAN_DECLARE)
};
#undef SPATE_VULKAN_DECLARE

/// Throws an Error when the call failed, or when the validation layers have said anything since the last check.
void check(VkResult result, std::string_view call);

/// While it lives, the Vulkan loader sees only drivers of one kind. It steers wgpu's use of the loader too.
/// Drivers that the user names in VK_DRIVER_FILES are left as they are.
class DriverFilter {
 public:
  explicit DriverFilter(hal::Drivers drivers);

 private:
  Cleanup restore_;
};

/// A physical device.
struct Adapter {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceVulkan11Properties properties11{};
  VkPhysicalDeviceVulkan12Properties properties12{};
  VkPhysicalDeviceVulkan13Properties properties13{};
  std::vector<std::string> extensions;

  bool has_extension(std::string_view name) const;
  bool is_software() const { return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU; }
};

class Instance {
 public:
  explicit Instance(bool validate);
  /// One that an application owns.
  Instance(VkInstance handle, PFN_vkGetInstanceProcAddr get_proc_addr);

  VkInstance handle() const { return handle_; }
  const InstanceApi& api() const { return api_; }
  /// The best one of that kind. Throws an Error that says why there is none.
  Adapter choose_adapter(hal::Drivers drivers) const;
  /// Throws an Error that says why it is unfit.
  Adapter adapter_of(VkPhysicalDevice handle) const;
  DeviceApi device_api(VkDevice device) const;
  /// The adapter's largest heap of its own: its index, and its size.
  std::pair<uint32_t, uint64_t> main_heap(const Adapter& adapter) const;
  /// Of that heap; none without VK_EXT_memory_budget.
  std::optional<DriverMemory> memory_of(const Adapter& adapter) const;

  /// Those of an extension that the adapter has.
  template <typename Properties>
  Properties properties(const Adapter& adapter, VkStructureType type) const {
    Properties wanted{.sType = type};
    VkPhysicalDeviceProperties2 chain{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &wanted};
    api_.vkGetPhysicalDeviceProperties2(adapter.handle, &chain);
    return wanted;
  }

 private:
  void load_functions();
  Adapter describe(VkPhysicalDevice handle) const;

  InstanceApi api_;
  VkInstance handle_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

}  // namespace spate::backends::vulkan
