#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>
#include <vulkan/vulkan_core.h>

#include "spate/runtime/backends/common/cleanup.hpp"

/// A function of a VulkanDevice, by its name.
#define VULKAN(device, name) reinterpret_cast<PFN_##name>((device).find(#name))

namespace spate::test {

using Json = nlohmann::json;

/// Throws an Error.
void check_vulkan(VkResult result);

/// An instance and a device with the version, the extensions and the features that a reflection's `api` lists, and
/// nothing more. So the validation layer objects to whatever else a shader uses.
class VulkanDevice {
 public:
  /// One for each distinct `api`. Throws an Error when there is none.
  static VulkanDevice& for_api(const Json& api);
  /// Why there is no device or no validation layer; or nothing.
  static std::string obstacle();
  static uint32_t subgroup_size();

  PFN_vkVoidFunction find(const char* name) const { return find_in_instance_(instance_, name); }
  uint32_t host_visible_memory(uint32_t allowed_types) const;
  /// What the validation layer has said since the last call.
  std::string take_complaints() { return std::exchange(complaints_, {}); }

  VkDevice handle = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  uint32_t queue_family = 0;
  PFN_vkGetBufferDeviceAddress get_address = nullptr;  ///< None unless the feature is on.

 private:
  explicit VulkanDevice(const Json& api);
  void create_instance(const Json& api);
  void create_device(const Json& api);

  PFN_vkGetInstanceProcAddr find_in_instance_ = nullptr;
  VkInstance instance_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  std::string complaints_;
  backends::Cleanup cleanup_;
};

}  // namespace spate::test
