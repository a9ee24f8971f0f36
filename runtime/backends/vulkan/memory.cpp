#include "spate/runtime/backends/vulkan/memory.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::backends::vulkan {
namespace {

constexpr VkBufferUsageFlags kUsage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                      VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;

VmaAllocationCreateInfo request_for(Place place) {
  constexpr VkMemoryPropertyFlags kMappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  if (place == Place::Host) {
    return {.flags = VMA_ALLOCATION_CREATE_MAPPED_BIT | VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT,
            .usage = VMA_MEMORY_USAGE_AUTO_PREFER_HOST,
            .requiredFlags = kMappable};
  }
  if (place == Place::MappedDevice) {
    return {.flags = VMA_ALLOCATION_CREATE_MAPPED_BIT | VMA_ALLOCATION_CREATE_HOST_ACCESS_SEQUENTIAL_WRITE_BIT,
            .usage = VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE,
            .requiredFlags = kMappable | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  }
  return {.usage = VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE, .requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
}

}  // namespace

std::unique_ptr<Memory> Memory::try_allocate(const Context& context, uint64_t bytes, Place place) {
  auto memory = std::make_unique<Memory>(context);
  memory->bytes_ = hal::round_up(bytes, hal::kMemoryAlignment);
  const VkBufferCreateInfo buffer{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = memory->bytes_, .usage = kUsage};
  const VmaAllocationCreateInfo request = request_for(place);
  VmaAllocationInfo allocated{};
  const VkResult result = vmaCreateBufferWithAlignment(context.allocator, &buffer, &request, hal::kMemoryAlignment,
                                                       &memory->buffer_, &memory->allocation_, &allocated);
  // The last is VMA's word for there being no memory of that kind.
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY ||
      result == VK_ERROR_MEMORY_MAP_FAILED || result == VK_ERROR_FEATURE_NOT_PRESENT) {
    return nullptr;
  }
  check(result, "vmaCreateBuffer");

  const VkBufferDeviceAddressInfo address{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                          .buffer = memory->buffer_};
  memory->address_ = context.api.vkGetBufferDeviceAddress(context.device, &address);
  memory->mapped_ = static_cast<std::byte*>(allocated.pMappedData);
  return memory;
}

std::unique_ptr<Memory> Memory::allocate(const Context& context, uint64_t bytes, Place place) {
  std::unique_ptr<Memory> memory = try_allocate(context, bytes, place);
  if (!memory) fail("Vulkan has no room for {} bytes of {} memory", bytes, place == Place::Host ? "host" : "device");
  return memory;
}

Memory::~Memory() { vmaDestroyBuffer(context_.allocator, buffer_, allocation_); }

}  // namespace spate::backends::vulkan
