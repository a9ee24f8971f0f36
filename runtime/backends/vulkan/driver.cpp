#include "spate/runtime/backends/vulkan/driver.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/base/shared_library.hpp"
#include "spate/runtime/backends/common/locations.hpp"

namespace spate::backends::vulkan {
namespace {

constexpr const char* kValidationLayer = "VK_LAYER_KHRONOS_validation";
/// Older lavapipes silently end a loop after 65,535 turns.
constexpr int kOldestMesa = 25;

/// What the validation layers have said, until `check` throws it.
class Complaints {
 public:
  static Complaints& instance() {
    static auto* const complaints = new Complaints;  // Never destroyed: the layers may speak during exit.
    return *complaints;
  }

  void add(std::string_view message) {
    const std::scoped_lock lock(mutex_);
    fmt::print(stderr, "Vulkan validation: {}\n", message);
    if (!any_.exchange(true)) first_ = message;
  }

  void throw_first() {
    if (!any_) return;
    const std::scoped_lock lock(mutex_);
    if (any_.exchange(false)) fail("Vulkan validation: {}", first_);
  }

 private:
  std::mutex mutex_;
  std::atomic<bool> any_ = false;
  std::string first_;
};

VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                                          const VkDebugUtilsMessengerCallbackDataEXT* data, void*) {
  Complaints::instance().add(data->pMessage);
  return VK_FALSE;
}

std::string cause_of(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "the device is out of memory";
    case VK_ERROR_DEVICE_LOST: return "the device was lost, as when a kernel goes out of bounds or runs too long";
    case VK_ERROR_INITIALIZATION_FAILED: return "the driver could not initialise";
    case VK_ERROR_LAYER_NOT_PRESENT: return "the validation layers are not installed";
    default: return fmt::format("VkResult {}", static_cast<int>(result));
  }
}

void set_variable(Cleanup& restore, const char* name, const std::string& value) {
  restore.add([name, old = environment(name)] { old ? setenv(name, old->c_str(), 1) : unsetenv(name); });
  setenv(name, value.c_str(), 1);
}

/// Why Spate won't use the adapter; empty when it will.
std::string objection(const Adapter& adapter) {
  const uint32_t version = adapter.properties.apiVersion;
  if (version < VK_API_VERSION_1_3) {
    return fmt::format("has Vulkan {}.{}, and 1.3 is needed", VK_API_VERSION_MAJOR(version),
                       VK_API_VERSION_MINOR(version));
  }
  constexpr std::string_view kMesa = "Mesa ";
  const std::string_view driver = adapter.properties12.driverInfo;
  if (adapter.properties12.driverID != VK_DRIVER_ID_MESA_LLVMPIPE || !driver.starts_with(kMesa)) return {};
  int major = 0;
  std::from_chars(driver.data() + kMesa.size(), driver.data() + driver.size(), major);
  return major < kOldestMesa ? fmt::format("is from {}, and Mesa {} is needed", driver, kOldestMesa) : "";
}

}  // namespace

void check(VkResult result, std::string_view call) {
  Complaints::instance().throw_first();
  if (result == VK_SUCCESS) return;
  const std::string message = fmt::format("Vulkan: {} failed: {}", call, cause_of(result));
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY) throw OutOfMemory(message);
  if (result == VK_ERROR_DEVICE_LOST) throw DeviceLost(message);
  throw Error(message);
}

DriverFilter::DriverFilter(hal::Drivers drivers) {
  // Mesa's layer for choosing a window's GPU complains on a machine with no display.
  set_variable(restore_, "NODEVICE_SELECT", "1");
  if (environment("VK_DRIVER_FILES") || environment("VK_ICD_FILENAMES")) return;
  if (drivers == hal::Drivers::Hardware) {
    // Merely loading the system's lavapipe would bring a second LLVM into the process.
    const std::optional<std::string> others = environment("VK_LOADER_DRIVERS_DISABLE");
    set_variable(restore_, "VK_LOADER_DRIVERS_DISABLE", others ? *others + ",lvp_*" : "lvp_*");
  } else if (const auto manifest = lavapipe_manifest()) {
    set_variable(restore_, "VK_DRIVER_FILES", manifest->string());
  }
}

bool Adapter::has_extension(std::string_view name) const { return std::ranges::contains(extensions, name); }

Instance::Instance(bool validate) {
  const SharedLibrary loader("the Vulkan loader", library_candidates("libvulkan.so.1"));
  api_.vkGetInstanceProcAddr = loader.function<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
  const auto find = [&](const char* name) { return api_.vkGetInstanceProcAddr(handle_, name); };

  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Spate", .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo create{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};

  const VkBool32 on = VK_TRUE;
  const auto setting = [&](const char* name) {
    return VkLayerSettingEXT{kValidationLayer, name, VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on};
  };
  const std::array settings{setting("validate_sync"), setting("syncval_shader_accesses_heuristic")};
  const VkLayerSettingsCreateInfoEXT layer_settings{.sType = VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
                                                    .settingCount = settings.size(),
                                                    .pSettings = settings.data()};
  const char* const debug_utils = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  Cleanup restore;
  if (validate) {
    const auto manifest = validation_layer_manifest();
    if (manifest && !environment("VK_ADD_LAYER_PATH"))
      set_variable(restore, "VK_ADD_LAYER_PATH", manifest->parent_path());
    create.pNext = &layer_settings;
    create.enabledLayerCount = 1;
    create.ppEnabledLayerNames = &kValidationLayer;
    create.enabledExtensionCount = 1;
    create.ppEnabledExtensionNames = &debug_utils;
  }

  const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(find("vkCreateInstance"))(&create, nullptr, &handle_);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) fail("the Vulkan loader found no driver");
  check(result, "vkCreateInstance");
  load_functions();
  cleanup_.add([this] { api_.vkDestroyInstance(handle_, nullptr); });
  if (!validate) return;

  const VkDebugUtilsMessengerCreateInfoEXT listener{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = on_message};
  const auto listen = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(find("vkCreateDebugUtilsMessengerEXT"));
  const auto stop = reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(find("vkDestroyDebugUtilsMessengerEXT"));
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  check(listen(handle_, &listener, nullptr, &messenger), "vkCreateDebugUtilsMessengerEXT");
  cleanup_.add([this, stop, messenger] { stop(handle_, messenger, nullptr); });
}

Instance::Instance(VkInstance handle, PFN_vkGetInstanceProcAddr get_proc_addr)
    : api_{.vkGetInstanceProcAddr = get_proc_addr}, handle_(handle) {
  load_functions();
}

void Instance::load_functions() {
#define SPATE_VULKAN_LOAD(name) api_.name = reinterpret_cast<PFN_##name>(api_.vkGetInstanceProcAddr(handle_, #name));
  SPATE_VULKAN_INSTANCE_FUNCTIONS(SPATE_VULKAN_LOAD)
#undef SPATE_VULKAN_LOAD
}

std::pair<uint32_t, uint64_t> Instance::main_heap(const Adapter& adapter) const {
  VkPhysicalDeviceMemoryProperties memory{};
  api_.vkGetPhysicalDeviceMemoryProperties(adapter.handle, &memory);
  const std::span heaps(memory.memoryHeaps, memory.memoryHeapCount);
  const auto largest = std::ranges::max_element(heaps, {}, [](const VkMemoryHeap& heap) {
    return std::pair(heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT, heap.size);
  });
  return {largest - heaps.begin(), largest->size};
}

std::optional<DriverMemory> Instance::memory_of(const Adapter& adapter) const {
  if (!adapter.has_extension(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME)) return std::nullopt;
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{.sType =
                                                       VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 memory{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                           .pNext = &budget};
  api_.vkGetPhysicalDeviceMemoryProperties2(adapter.handle, &memory);
  const auto [heap, total] = main_heap(adapter);
  const uint64_t used = budget.heapUsage[heap];
  DriverMemory result{.total = total, .free = std::max(budget.heapBudget[heap], used) - used};
  // Lavapipe gives the whole machine's use.
  if (!adapter.is_software()) result.process = used;
  return result;
}

DeviceApi Instance::device_api(VkDevice device) const {
  DeviceApi api;
#define SPATE_VULKAN_LOAD(name) api.name = reinterpret_cast<PFN_##name>(api_.vkGetDeviceProcAddr(device, #name));
  SPATE_VULKAN_DEVICE_FUNCTIONS(SPATE_VULKAN_LOAD)
#undef SPATE_VULKAN_LOAD
  return api;
}

Adapter Instance::describe(VkPhysicalDevice handle) const {
  Adapter adapter{.handle = handle};
  api_.vkGetPhysicalDeviceProperties(handle, &adapter.properties);
  if (adapter.properties.apiVersion < VK_API_VERSION_1_3) return adapter;

  adapter.properties13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  adapter.properties12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
                          .pNext = &adapter.properties13};
  adapter.properties11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                          .pNext = &adapter.properties12};
  VkPhysicalDeviceProperties2 chain{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                    .pNext = &adapter.properties11};
  api_.vkGetPhysicalDeviceProperties2(handle, &chain);
  adapter.properties11.pNext = adapter.properties12.pNext = nullptr;

  const auto list = [&](uint32_t& count, VkExtensionProperties* to) {
    check(api_.vkEnumerateDeviceExtensionProperties(handle, nullptr, &count, to), "listing a device's extensions");
  };
  uint32_t count = 0;
  list(count, nullptr);
  std::vector<VkExtensionProperties> extensions(count);
  list(count, extensions.data());
  for (const VkExtensionProperties& extension : extensions) adapter.extensions.emplace_back(extension.extensionName);
  return adapter;
}

Adapter Instance::adapter_of(VkPhysicalDevice handle) const {
  Adapter adapter = describe(handle);
  if (const std::string problem = objection(adapter); !problem.empty())
    fail("{} {}", adapter.properties.deviceName, problem);
  return adapter;
}

Adapter Instance::choose_adapter(hal::Drivers drivers) const {
  // The loader reports drivers that have no device as a failure.
  uint32_t count = 0;
  if (api_.vkEnumeratePhysicalDevices(handle_, &count, nullptr) != VK_SUCCESS) count = 0;
  std::vector<VkPhysicalDevice> handles(count);
  if (count != 0) check(api_.vkEnumeratePhysicalDevices(handle_, &count, handles.data()), "vkEnumeratePhysicalDevices");

  const bool software = drivers == hal::Drivers::Software;
  std::optional<Adapter> best;
  std::string objections;
  for (VkPhysicalDevice handle : handles) {
    Adapter adapter = describe(handle);
    if (adapter.is_software() != software) continue;
    if (const std::string problem = objection(adapter); !problem.empty()) {
      objections += fmt::format(" ({} {})", adapter.properties.deviceName, problem);
    } else if (adapter.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) {
      return adapter;
    } else if (!best) {
      best = adapter;
    }
  }
  if (!best) fail("Vulkan has no usable {}{}", software ? "software device" : "GPU", objections);
  return *best;
}

}  // namespace spate::backends::vulkan
