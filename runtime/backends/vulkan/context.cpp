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
/// Small, as the driver gets a block back only when all of it is free.
constexpr VkDeviceSize kBlockBytes = VkDeviceSize{16} << 20;

bool wants_validation() { return environment("SPATE_VULKAN_VALIDATION").value_or("0") != "0"; }

/// Throws an Error unless all the handles are there.
VkInstance checked_instance(const VulkanHandles& handles) {
  const auto expect = [](bool given, std::string_view name) {
    if (!given) fail("VulkanHandles::{} is null", name);
  };
  expect(handles.get_instance_proc_addr != nullptr, "get_instance_proc_addr");
  expect(handles.instance != VK_NULL_HANDLE, "instance");
  expect(handles.physical_device != VK_NULL_HANDLE, "physical_device");
  expect(handles.device != VK_NULL_HANDLE, "device");
  expect(handles.create_info != nullptr, "create_info");
  expect(handles.queue != VK_NULL_HANDLE, "queue");
  if (handles.api_version < VK_API_VERSION_1_3) {
    fail("VulkanHandles::api_version is {}.{}, and the instance must be for Vulkan 1.3 or later",
         VK_API_VERSION_MAJOR(handles.api_version), VK_API_VERSION_MINOR(handles.api_version));
  }
  return handles.instance;
}

}  // namespace

Context::Context(hal::Drivers drivers)
    : validating(wants_validation()), instance(validating), adapter(instance.choose_adapter(drivers)) {
  choose_queue_family();
  create_device();
  create_allocator();
}

Context::Context(const VulkanHandles& handles)
    : validating(wants_validation()),
      borrowed(true),
      instance(checked_instance(handles), handles.get_instance_proc_addr),
      adapter(instance.adapter_of(handles.physical_device)),
      queue_family(handles.queue_family),
      device(handles.device),
      api(instance.device_api(device)),
      queue_mutex_(handles.queue_mutex != nullptr ? *handles.queue_mutex : own_mutex_),
      queue_(handles.queue) {
  check_queue_family(*handles.create_info);
  note_features(*handles.create_info);
  create_allocator();
}

std::vector<VkQueueFamilyProperties> Context::queue_families() const {
  uint32_t count = 0;
  instance.api().vkGetPhysicalDeviceQueueFamilyProperties(adapter.handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  instance.api().vkGetPhysicalDeviceQueueFamilyProperties(adapter.handle, &count, families.data());
  return families;
}

void Context::choose_queue_family() {
  const std::vector<VkQueueFamilyProperties> families = queue_families();
  // A queue with no graphics has less to drain at a barrier.
  const auto find = [&](VkQueueFlags mask) {
    return std::ranges::find(families, VkQueueFlags{VK_QUEUE_COMPUTE_BIT},
                             [&](const auto& family) { return family.queueFlags & mask; });
  };
  auto found = find(VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT);
  if (found == families.end()) found = find(VK_QUEUE_COMPUTE_BIT);
  if (found == families.end()) fail("{} has no compute queue", adapter.properties.deviceName);
  queue_family = static_cast<uint32_t>(found - families.begin());
}

void Context::check_queue_family(const VkDeviceCreateInfo& info) const {
  const std::span queues(info.pQueueCreateInfos, info.queueCreateInfoCount);
  if (!std::ranges::contains(queues, queue_family, &VkDeviceQueueCreateInfo::queueFamilyIndex)) {
    fail("VulkanHandles::queue_family is {}, and the device was made with no queue of that family", queue_family);
  }
  const std::vector<VkQueueFamilyProperties> families = queue_families();
  if (queue_family >= families.size() || (families[queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
    fail("queue family {} of {} can't compute", queue_family, adapter.properties.deviceName);
  }
}

void Context::create_device() {
  VkPhysicalDeviceVulkan13Features v13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &v13};
  VkPhysicalDeviceVulkan11Features v11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &v12};
  VkPhysicalDeviceFeatures2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v11};
  MatrixFeatures matrix_features(adapter, v13);
  instance.api().vkGetPhysicalDeviceFeatures2(adapter.handle, &all);

  // The rest cost nothing until they are used.
  all.features.robustBufferAccess = VK_FALSE;
  v11.protectedMemory = VK_FALSE;
  v12.bufferDeviceAddressCaptureReplay = VK_FALSE;
  v12.bufferDeviceAddressMultiDevice = VK_FALSE;
  v13.robustImageAccess = VK_FALSE;
  matrix_features.turn_off_robustness();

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
  note_features(info);
}

void Context::note_features(const VkDeviceCreateInfo& info) {
  enabled = EnabledFeatures::of(info);
  if (enabled.float16) features.add(Feature::F16);
  if (enabled.storage16) features.add(Feature::Storage16);
  if (enabled.storage8) features.add(Feature::Storage8);
  if (enabled.int64) features.add(Feature::Int64);
  if (enabled.device_addresses) features.add(Feature::DeviceAddresses);

  const VkPhysicalDeviceVulkan11Properties& subgroups = adapter.properties11;
  const VkPhysicalDeviceVulkan13Properties& sizes = adapter.properties13;
  // With no control over it, a driver that has several sizes may run any.
  const bool size_is_known = enabled.subgroup_size_control || sizes.minSubgroupSize == sizes.maxSubgroupSize;
  if (size_is_known && (subgroups.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
      (subgroups.subgroupSupportedOperations & kSubgroupOperations) == kSubgroupOperations) {
    features.add(Feature::Subgroups);
  }
  controls_subgroup_size =
      enabled.subgroup_size_control && (sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  if (features.has(Feature::Subgroups)) matrices = matrix_support(instance, adapter, enabled);
  const VkQueueFamilyProperties family = queue_families().at(queue_family);
  timestamp_bits = family.timestampValidBits;
  binds_sparsely = enabled.sparse_buffers && (family.queueFlags & VK_QUEUE_SPARSE_BINDING_BIT) != 0;
}

void Context::create_allocator() {
  const VmaVulkanFunctions functions{.vkGetInstanceProcAddr = instance.api().vkGetInstanceProcAddr,
                                     .vkGetDeviceProcAddr = instance.api().vkGetDeviceProcAddr};
  const VmaAllocatorCreateFlags addressable = VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT;
  const VmaAllocatorCreateInfo info{.flags = enabled.device_addresses ? addressable : 0,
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

void Context::bind(VkBuffer buffer, const VkSparseMemoryBind& part) const {
  Cleanup cleanup;
  VkFence fence =
      create(api.vkCreateFence, api.vkDestroyFence, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, cleanup);
  const VkSparseBufferMemoryBindInfo parts{.buffer = buffer, .bindCount = 1, .pBinds = &part};
  const VkBindSparseInfo info{
      .sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO, .bufferBindCount = 1, .pBufferBinds = &parts};
  {
    const std::scoped_lock lock(queue_mutex_);
    check(api.vkQueueBindSparse(queue_, 1, &info, fence), "vkQueueBindSparse");
  }
  check(api.vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX), "binding memory");
}

void Context::finish() const {
  const std::scoped_lock lock(queue_mutex_);
  check(api.vkQueueWaitIdle(queue_), "waiting for the device");
}

}  // namespace spate::backends::vulkan
