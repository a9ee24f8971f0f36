#include "vulkan_device.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <map>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/shared_library.hpp"
#include "spate/runtime/backends/common/locations.hpp"

namespace spate::test {
namespace {

struct FeaturePlace {
  std::string_view name;
  VkStructureType structure;
  size_t offset;
};

#define FEATURE(type, tag, name)                                                                                \
  FeaturePlace {                                                                                                \
    #name, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##tag##_FEATURES, offsetof(VkPhysicalDevice##type##Features, name) \
  }
constexpr std::array kFeaturePlaces{
    FEATURE(ShaderFloat16Int8, SHADER_FLOAT16_INT8, shaderFloat16),
    FEATURE(ShaderFloat16Int8, SHADER_FLOAT16_INT8, shaderInt8),
    FEATURE(16BitStorage, 16BIT_STORAGE, storageBuffer16BitAccess),
    FEATURE(8BitStorage, 8BIT_STORAGE, storageBuffer8BitAccess),
    FEATURE(BufferDeviceAddress, BUFFER_DEVICE_ADDRESS, bufferDeviceAddress),
    FEATURE(ShaderIntegerDotProduct, SHADER_INTEGER_DOT_PRODUCT, shaderIntegerDotProduct),
    FEATURE(ShaderSubgroupExtendedTypes, SHADER_SUBGROUP_EXTENDED_TYPES, shaderSubgroupExtendedTypes),
    FEATURE(SubgroupSizeControl, SUBGROUP_SIZE_CONTROL, subgroupSizeControl),
    FEATURE(SubgroupSizeControl, SUBGROUP_SIZE_CONTROL, computeFullSubgroups),
};
#undef FEATURE

/// Large enough for any of those structures.
struct FeatureStructure {
  VkBaseOutStructure header{};
  std::array<VkBool32, 8> switches{};
};

VKAPI_ATTR VkBool32 VKAPI_CALL note_complaint(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                              VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                                              const VkDebugUtilsMessengerCallbackDataEXT* data, void* complaints) {
  *static_cast<std::string*>(complaints) += fmt::format("{}\n", data->pMessage);
  return VK_FALSE;
}

Json bare_vulkan(const char* version) {
  return {{"version", version}, {"extensions", Json::array()}, {"features", Json::array()}};
}

}  // namespace

void check_vulkan(VkResult result) {
  if (result != VK_SUCCESS) fail("a Vulkan call gave {}", static_cast<int>(result));
}

VulkanDevice& VulkanDevice::for_api(const Json& api) {
  // Never destroyed, as the driver may be gone by then.
  static auto& known = *new std::map<std::string, std::unique_ptr<VulkanDevice>>;
  std::unique_ptr<VulkanDevice>& device =
      known[Json{api.at("version"), api.at("extensions"), api.at("features")}.dump()];
  if (!device) device.reset(new VulkanDevice(api));
  return *device;
}

std::string VulkanDevice::obstacle() {
  try {
    for_api(bare_vulkan("1.1"));
    return "";
  } catch (const Error& error) {
    return fmt::format("there is no Vulkan device with the validation layer: {}", error.what());
  }
}

uint32_t VulkanDevice::subgroup_size() {
  const Json api = bare_vulkan("1.1");
  const VulkanDevice& device = for_api(api);
  VkPhysicalDeviceSubgroupProperties subgroups{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &subgroups};
  VULKAN(device, vkGetPhysicalDeviceProperties2)(device.physical_, &all);
  return subgroups.subgroupSize;
}

VulkanDevice::VulkanDevice(const Json& api) {
  if (const auto driver = backends::lavapipe_manifest()) setenv("VK_DRIVER_FILES", driver->c_str(), 0);
  if (const auto layer = backends::validation_layer_manifest())
    setenv("VK_ADD_LAYER_PATH", layer->parent_path().c_str(), 0);
  setenv("NODEVICE_SELECT", "1", 0);
  // With its cache, the layer would pass a module that it has seen on a device with other features.
  setenv("VK_LAYER_CHECK_SHADERS_CACHING", "0", 1);
  const SharedLibrary loader("the Vulkan loader", backends::library_candidates("libvulkan.so.1"));
  find_in_instance_ = loader.function<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
  create_instance(api);
  create_device(api);
}

void VulkanDevice::create_instance(const Json& api) {
  const auto minor = static_cast<uint32_t>(api.at("version").get<std::string>().back() - '0');
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_MAKE_API_VERSION(0, 1, minor, 0)};
  const char* const layer = "VK_LAYER_KHRONOS_validation";
  const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                              VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = 1,
                                  .ppEnabledLayerNames = &layer,
                                  .enabledExtensionCount = minor == 0 && !api.at("extensions").empty() ? 2U : 1U,
                                  .ppEnabledExtensionNames = extensions.data()};
  check_vulkan(VULKAN(*this, vkCreateInstance)(&info, nullptr, &instance_));
  cleanup_.add([this] { VULKAN(*this, vkDestroyInstance)(instance_, nullptr); });

  const VkDebugUtilsMessengerCreateInfoEXT listener{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                    .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                                                       VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                    .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                    .pfnUserCallback = note_complaint,
                                                    .pUserData = &complaints_};
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  check_vulkan(VULKAN(*this, vkCreateDebugUtilsMessengerEXT)(instance_, &listener, nullptr, &messenger));
  cleanup_.add([this, messenger] { VULKAN(*this, vkDestroyDebugUtilsMessengerEXT)(instance_, messenger, nullptr); });

  uint32_t count = 1;
  VULKAN(*this, vkEnumeratePhysicalDevices)(instance_, &count, &physical_);
  if (physical_ == VK_NULL_HANDLE) fail("the loader found no device");
}

void VulkanDevice::create_device(const Json& api) {
  uint32_t count = 0;
  VULKAN(*this, vkGetPhysicalDeviceQueueFamilyProperties)(physical_, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  VULKAN(*this, vkGetPhysicalDeviceQueueFamilyProperties)(physical_, &count, families.data());
  while ((families.at(queue_family).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) ++queue_family;

  const std::vector<std::string> features = api.at("features");
  const auto wants = [&](std::string_view name) { return std::ranges::contains(features, name); };
  const VkPhysicalDeviceFeatures core{.shaderInt64 = wants("shaderInt64"), .shaderInt16 = wants("shaderInt16")};
  std::map<VkStructureType, FeatureStructure> structures;
  for (const FeaturePlace& place : kFeaturePlaces) {
    if (!wants(place.name)) continue;
    structures[place.structure].switches.at((place.offset - sizeof(VkBaseOutStructure)) / sizeof(VkBool32)) = VK_TRUE;
  }
  VkBaseOutStructure* chain = nullptr;
  for (auto& [type, structure] : structures) {
    structure.header = {type, chain};
    chain = &structure.header;
  }
  std::vector<const char*> extensions;
  for (const Json& name : api.at("extensions")) extensions.push_back(name.get_ref<const std::string&>().c_str());

  const float priority = 1;
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = queue_family,
                                       .queueCount = 1,
                                       .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = chain,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queues,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data(),
                                .pEnabledFeatures = &core};
  check_vulkan(VULKAN(*this, vkCreateDevice)(physical_, &info, nullptr, &handle));
  cleanup_.add([this] { VULKAN(*this, vkDestroyDevice)(handle, nullptr); });
  VULKAN(*this, vkGetDeviceQueue)(handle, queue_family, 0, &queue);
  if (wants("bufferDeviceAddress")) {
    get_address = api.at("version") == "1.1" ? VULKAN(*this, vkGetBufferDeviceAddressKHR)
                                             : VULKAN(*this, vkGetBufferDeviceAddress);
  }
}

uint32_t VulkanDevice::host_visible_memory(uint32_t allowed_types) const {
  constexpr VkMemoryPropertyFlags kWanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkPhysicalDeviceMemoryProperties memory{};
  VULKAN(*this, vkGetPhysicalDeviceMemoryProperties)(physical_, &memory);
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    if (((allowed_types >> type) & 1) != 0 && (memory.memoryTypes[type].propertyFlags & kWanted) == kWanted)
      return type;
  }
  fail("the device has no memory that the host can see");
}

}  // namespace spate::test
