#include "spate/runtime/backends/vulkan/sparse.hpp"

namespace spate::backends::vulkan {
namespace {

struct SparseBinding final : hal::Resource {
  Cleanup cleanup;
};

}  // namespace

std::unique_ptr<hal::Resource> bind_sparsely(const Context& context, const hal::Range& range) {
  VkBuffer buffer = buffer_of(range);
  VkMemoryRequirements needs{};
  context.api.vkGetBufferMemoryRequirements(context.device, buffer, &needs);
  needs.size = range.bytes;
  // Not part of a larger block, so that freeing it reaches the driver.
  const VmaAllocationCreateInfo request{.flags = VMA_ALLOCATION_CREATE_DEDICATED_MEMORY_BIT,
                                        .requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  VmaAllocation allocation = nullptr;
  VmaAllocationInfo place{};
  const VkResult result = vmaAllocateMemory(context.allocator, &needs, &request, &allocation, &place);
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY) return nullptr;
  check(result, "vmaAllocateMemory");

  auto binding = std::make_unique<SparseBinding>();
  binding->cleanup.add([&context, allocation] { vmaFreeMemory(context.allocator, allocation); });
  context.bind(buffer, {range.offset, range.bytes, place.deviceMemory, place.offset});
  return binding;
}

void unbind_sparsely(const Context& context, const hal::Range& range) noexcept {
  try {
    context.bind(buffer_of(range), {range.offset, range.bytes, VK_NULL_HANDLE});
  } catch (...) {  // NOLINT(bugprone-empty-catch): the memory is freed anyway, and later work reports why.
  }
}

}  // namespace spate::backends::vulkan
