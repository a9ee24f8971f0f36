#include "application.hpp"

#include <cstdlib>

#include <gtest/gtest.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/shared_library.hpp"
#include "spate/runtime/backends/common/locations.hpp"

#define VK(name) \
  reinterpret_cast<PFN_##name>(shared_instance().get_instance_proc_addr(shared_instance().instance, #name))

namespace spate::test {
namespace {

void expect_success(VkResult result) {
  if (result != VK_SUCCESS) fail("the application's Vulkan call gave {}", static_cast<int>(result));
}

VKAPI_ATTR VkBool32 VKAPI_CALL fail_the_test(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                                             const VkDebugUtilsMessengerCallbackDataEXT* data, void*) {
  ADD_FAILURE() << data->pMessage;
  return VK_FALSE;
}

/// On lavapipe and under the layers, where there are those. A GPU machine may have neither.
VulkanHandles make_instance() {
  const auto driver = backends::lavapipe_manifest();
  const auto layers = backends::validation_layer_manifest();
  if (driver) setenv("VK_DRIVER_FILES", driver->c_str(), 1);
  if (layers) setenv("VK_ADD_LAYER_PATH", layers->parent_path().c_str(), 1);
  setenv("NODEVICE_SELECT", "1", 1);
  setenv("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "1", 1);
  setenv("VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1", 1);
  setenv("SPATE_VULKAN_VALIDATION", "1", 1);

  const SharedLibrary loader("the Vulkan loader", backends::library_candidates("libvulkan.so.1"));
  VulkanHandles made{.get_instance_proc_addr = loader.function<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr"),
                     .api_version = VK_API_VERSION_1_3};
  const auto find = [&](const char* name) { return made.get_instance_proc_addr(made.instance, name); };
  const char* const layer = "VK_LAYER_KHRONOS_validation";
  const char* const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = made.api_version};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = layers ? 1U : 0U,
                                  .ppEnabledLayerNames = &layer,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
  expect_success(reinterpret_cast<PFN_vkCreateInstance>(find("vkCreateInstance"))(&info, nullptr, &made.instance));

  const VkDebugUtilsMessengerCreateInfoEXT listener{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                    .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                                                       VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                    .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                    .pfnUserCallback = fail_the_test};
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  expect_success(reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(find("vkCreateDebugUtilsMessengerEXT"))(
      made.instance, &listener, nullptr, &messenger));
  uint32_t count = 1;
  reinterpret_cast<PFN_vkEnumeratePhysicalDevices>(find("vkEnumeratePhysicalDevices"))(made.instance, &count,
                                                                                       &made.physical_device);
  if (made.physical_device == VK_NULL_HANDLE) fail("Vulkan has no device");
  return made;
}

const VulkanHandles& shared_instance() {
  static const VulkanHandles kInstance = make_instance();
  return kInstance;
}

}  // namespace

const std::string& Application::problem() {
  static const std::string kProblem = []() -> std::string {
    try {
      shared_instance();
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }();
  return kProblem;
}

Application::Application(const void* features, const std::vector<const char*>& extensions)
    : handles_(shared_instance()), extensions_(extensions) {
  queue_info_ = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority_};
  device_info_ = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                  .pNext = features,
                  .queueCreateInfoCount = 1,
                  .pQueueCreateInfos = &queue_info_,
                  .enabledExtensionCount = static_cast<uint32_t>(extensions_.size()),
                  .ppEnabledExtensionNames = extensions_.data()};
  handles_.create_info = &device_info_;
  expect_success(VK(vkCreateDevice)(handles_.physical_device, &device_info_, nullptr, &handles_.device));
  cleanup_.add([this] { VK(vkDestroyDevice)(handles_.device, nullptr); });
  VK(vkGetDeviceQueue)(handles_.device, 0, 0, &handles_.queue);

  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  expect_success(VK(vkCreateCommandPool)(handles_.device, &pool, nullptr, &pool_));
  cleanup_.add([this] { VK(vkDestroyCommandPool)(handles_.device, pool_, nullptr); });
}

Application::HostBuffer Application::make_buffer(size_t words, VkBufferUsageFlags usage) {
  VkDevice device = handles_.device;
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = words * sizeof(uint32_t), .usage = usage};
  VkBuffer buffer = VK_NULL_HANDLE;
  expect_success(VK(vkCreateBuffer)(device, &info, nullptr, &buffer));
  VkMemoryRequirements needs{};
  VK(vkGetBufferMemoryRequirements)(device, buffer, &needs);

  VkPhysicalDeviceMemoryProperties types{};
  VK(vkGetPhysicalDeviceMemoryProperties)(handles_.physical_device, &types);
  // Vulkan promises such a type.
  uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 ||
         (types.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0)
    ++type;
  const VkMemoryAllocateFlagsInfo addressable{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                              .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo request{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .pNext = (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0 ? &addressable : nullptr,
      .allocationSize = needs.size,
      .memoryTypeIndex = type};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  expect_success(VK(vkAllocateMemory)(device, &request, nullptr, &memory));
  cleanup_.add([=] {
    VK(vkDestroyBuffer)(device, buffer, nullptr);
    VK(vkFreeMemory)(device, memory, nullptr);
  });
  expect_success(VK(vkBindBufferMemory)(device, buffer, memory, 0));
  void* mapped = nullptr;
  expect_success(VK(vkMapMemory)(device, memory, 0, info.size, 0, &mapped));
  return {buffer, {static_cast<uint32_t*>(mapped), words}};
}

void Application::fill(const HostBuffer& buffer, uint32_t value) {
  submit([&](VkCommandBuffer commands) { VK(vkCmdFillBuffer)(commands, buffer.handle, 0, VK_WHOLE_SIZE, value); });
}

void Application::copy(const HostBuffer& from, const HostBuffer& to) {
  const VkBufferCopy region{.size = from.words.size_bytes()};
  submit([&](VkCommandBuffer commands) { VK(vkCmdCopyBuffer)(commands, from.handle, to.handle, 1, &region); });
}

void Application::wait() { expect_success(VK(vkQueueWaitIdle)(handles_.queue)); }

void Application::submit(const std::function<void(VkCommandBuffer)>& record) {
  const VkCommandBufferAllocateInfo request{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  expect_success(VK(vkAllocateCommandBuffers)(handles_.device, &request, &commands));
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  expect_success(VK(vkBeginCommandBuffer)(commands, &begin));
  record(commands);
  expect_success(VK(vkEndCommandBuffer)(commands));
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  expect_success(VK(vkQueueSubmit)(handles_.queue, 1, &info, VK_NULL_HANDLE));
}

}  // namespace spate::test
