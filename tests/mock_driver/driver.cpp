// A Vulkan driver that passes all on to lavapipe, but has a memory size of its own and can be made to go wrong.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#include "controls.hpp"

namespace {

using spate::test::DriverControls;

DriverControls& controls() {
  static DriverControls* const mapped = [] {
    const char* path = std::getenv("SPATE_MOCK_DRIVER");
    const int file = path == nullptr ? -1 : open(path, O_RDWR | O_CLOEXEC);
    void* address = mmap(nullptr, sizeof(DriverControls), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (address == MAP_FAILED) std::abort();
    close(file);
    auto* fresh = static_cast<DriverControls*>(address);
    fresh->held = fresh->lost = 0;
    return fresh;
  }();
  return *mapped;
}

template <typename Function>
Function exported(const char* name) {
  static void* const lavapipe = dlopen(SPATE_LAVAPIPE_LIBRARY, RTLD_NOW);
  return reinterpret_cast<Function>(dlsym(lavapipe, name));
}

bool is_due(std::atomic<uint64_t>& countdown) {
  if (countdown == 0) return false;
  return countdown-- == 1;
}

/// Lavapipe's function, for one of ours.
template <auto Hook>
decltype(Hook) real = nullptr;

std::mutex sizes_mutex;
std::map<VkDeviceMemory, uint64_t> sizes;

VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* callbacks,
                         VkDeviceMemory* memory) {
  DriverControls& now = controls();
  const std::scoped_lock lock(sizes_mutex);
  if (now.refuse_allocations != 0 || now.others + now.held + info->allocationSize > now.total) {
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  const VkResult result = real<allocate_memory>(device, info, callbacks, memory);
  if (result != VK_SUCCESS) return result;
  sizes[*memory] = info->allocationSize;
  now.peak = std::max(now.peak.load(), now.held += info->allocationSize);
  return result;
}

void free_memory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks* callbacks) {
  const std::scoped_lock lock(sizes_mutex);
  if (const auto size = sizes.extract(memory)) controls().held -= size.mapped();
  real<free_memory>(device, memory, callbacks);
}

VkResult queue_submit(VkQueue queue, uint32_t count, const VkSubmitInfo* submissions, VkFence fence) {
  if (controls().lost != 0) return VK_ERROR_DEVICE_LOST;
  std::vector<VkSubmitInfo> passed(submissions, submissions + count);
  if (is_due(controls().drop_submission)) {
    for (VkSubmitInfo& submission : passed) submission.commandBufferCount = 0;
  }
  return real<queue_submit>(queue, count, passed.data(), fence);
}

void get_memory(VkPhysicalDevice adapter, VkPhysicalDeviceMemoryProperties* memory) {
  real<get_memory>(adapter, memory);
  memory->memoryHeaps[0].size = controls().total;
}

void get_memory_and_budget(VkPhysicalDevice adapter, VkPhysicalDeviceMemoryProperties2* memory) {
  real<get_memory_and_budget>(adapter, memory);
  const DriverControls& now = controls();
  memory->memoryProperties.memoryHeaps[0].size = now.total;
  for (auto* link = static_cast<VkBaseOutStructure*>(memory->pNext); link != nullptr; link = link->pNext) {
    if (link->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT) continue;
    auto* budget = reinterpret_cast<VkPhysicalDeviceMemoryBudgetPropertiesEXT*>(link);
    budget->heapBudget[0] = now.total - std::min(now.others.load(), now.total.load());
    budget->heapUsage[0] = now.held;
  }
}

template <auto Hook>
PFN_vkVoidFunction in_place_of(PFN_vkVoidFunction function) {
  real<Hook> = reinterpret_cast<decltype(Hook)>(function);
  return reinterpret_cast<PFN_vkVoidFunction>(Hook);
}

PFN_vkVoidFunction hooked(std::string_view name, PFN_vkVoidFunction function);

PFN_vkVoidFunction get_device_function(VkDevice device, const char* name) {
  return hooked(name, real<get_device_function>(device, name));
}

PFN_vkVoidFunction hooked(std::string_view name, PFN_vkVoidFunction function) {
  if (function == nullptr) return nullptr;
  if (name == "vkGetDeviceProcAddr") return in_place_of<get_device_function>(function);
  if (name == "vkAllocateMemory") return in_place_of<allocate_memory>(function);
  if (name == "vkFreeMemory") return in_place_of<free_memory>(function);
  if (name == "vkQueueSubmit") return in_place_of<queue_submit>(function);
  if (name == "vkGetPhysicalDeviceMemoryProperties") return in_place_of<get_memory>(function);
  if (name.starts_with("vkGetPhysicalDeviceMemoryProperties2")) return in_place_of<get_memory_and_budget>(function);
  return function;
}

}  // namespace

extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  *version = std::min(*version, 5U);
  return exported<VkResult (*)(uint32_t*)>(__func__)(version);
}

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return hooked(name, exported<PFN_vkGetInstanceProcAddr>(__func__)(instance, name));
}

extern "C" PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char* name) {
  return hooked(name, exported<PFN_vkGetInstanceProcAddr>(__func__)(instance, name));
}
