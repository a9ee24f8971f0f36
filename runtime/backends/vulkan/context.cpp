#include "spate/runtime/backends/vulkan/context.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/runtime/backends/vulkan/matrices.hpp"

namespace spate::backends::vulkan {
namespace {

constexpr VkSubgroupFeatureFlags kSubgroupOperations =
    VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT |
    VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT;
constexpr VkDeviceSize kBlockBytes = VkDeviceSize{64} << 20;

}  // namespace

Context::Context(hal::Drivers drivers)
    : validating(environment("SPATE_VULKAN_VALIDATION").value_or("0") != "0"),
      instance(validating),
      adapter(instance.choose_adapter(drivers)) {
  choose_queue_family();
  create_device();
  create_allocator();
}

void Context::choose_queue_family() {
  uint32_t count = 0;
  instance.api().vkGetPhysicalDeviceQueueFamilyProperties(adapter.handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  instance.api().vkGetPhysicalDeviceQueueFamilyProperties(adapter.handle, &count, families.data());

  // A queue with no graphics has less to drain at a barrier.
  const auto find = [&](VkQueueFlags mask) {
    return std::ranges::find(families, VkQueueFlags{VK_QUEUE_COMPUTE_BIT},
                             [&](const auto& family) { return family.queueFlags & mask; });
  };
  auto found = find(VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT);
  if (found == families.end()) found = find(VK_QUEUE_COMPUTE_BIT);
  if (found == families.end()) fail("{} has no compute queue", adapter.properties.deviceName);
  queue_family = static_cast<uint32_t>(found - families.begin());
  timestamp_bits = found->timestampValidBits;
}

void Context::create_device() {
  VkPhysicalDeviceVulkan13Features v13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &v13};
  VkPhysicalDeviceVulkan11Features v11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &v12};
  VkPhysicalDeviceFeatures2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v11};
  MatrixFeatures matrix_features(instance, adapter, v13);
  instance.api().vkGetPhysicalDeviceFeatures2(adapter.handle, &all);
  matrices = matrix_features.settle(v12);

  // The rest cost nothing until they are used.
  all.features.robustBufferAccess = VK_FALSE;
  v11.protectedMemory = VK_FALSE;
  v12.bufferDeviceAddressCaptureReplay = VK_FALSE;
  v12.bufferDeviceAddressMultiDevice = VK_FALSE;
  v13.robustImageAccess = VK_FALSE;

  const VkPhysicalDeviceVulkan11Properties& subgroups = adapter.properties11;
  if (v12.shaderFloat16) features.add(Feature::F16);
  if (v11.storageBuffer16BitAccess) features.add(Feature::Storage16);
  if (v12.storageBuffer8BitAccess) features.add(Feature::Storage8);
  if (all.features.shaderInt64) features.add(Feature::Int64);
  if (v12.bufferDeviceAddress) features.add(Feature::DeviceAddresses);
  if ((subgroups.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
      (subgroups.subgroupSupportedOperations & kSubgroupOperations) == kSubgroupOperations) {
    features.add(Feature::Subgroups);
  }
  controls_subgroup_size =
      v13.subgroupSizeControl && (adapter.properties13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const std::vector<const char*>& extensions = matrix_features.extensions();
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &all,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  check(instance.api().vkCreateDevice(adapter.handle, &info, nullptr, &device), "vkCreateDevice");
  api = instance.device_api(device);
  cleanup_.add([this] { api.vkDestroyDevice(device, nullptr); });
  api.vkGetDeviceQueue(device, queue_family, 0, &queue_);
}

void Context::create_allocator() {
  const VmaVulkanFunctions functions{.vkGetInstanceProcAddr = instance.api().vkGetInstanceProcAddr,
                                     .vkGetDeviceProcAddr = instance.api().vkGetDeviceProcAddr};
  const VmaAllocatorCreateInfo info{.flags = VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT,
                                    .physicalDevice = adapter.handle,
                                    .device = device,
                                    .preferredLargeHeapBlockSize = kBlockBytes,
                                    .pVulkanFunctions = &functions,
                                    .instance = instance.handle(),
                                    .vulkanApiVersion = VK_API_VERSION_1_3};
  check(vmaCreateAllocator(&info, &allocator), "vmaCreateAllocator");
  cleanup_.add([this] { vmaDestroyAllocator(allocator); });
}

void Context::submit(VkCommandBuffer commands, VkFence fence) const {
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  const std::scoped_lock lock(queue_mutex_);
  check(api.vkQueueSubmit(queue_, 1, &info, fence), "vkQueueSubmit");
}

}  // namespace spate::backends::vulkan
