#include "spate/runtime/backends/vulkan/memory.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"

namespace spate::backends::vulkan {
namespace {

constexpr VkBufferUsageFlags kUsage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                      VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT;
/// Drivers move whole words, and kernels take a buffer's start to suit the widest vector.
constexpr uint64_t kWrappedSizeUnit = 4;
constexpr uint64_t kWrappedAlignment = 32;

VkBuffer buffer_for(const hal::Range& range, VkBufferUsageFlags usage, std::string_view name) {
  if ((static_cast<const Memory*>(range.memory)->usage() & usage) == 0) {
    fail("this transfer needs {}, which the wrapped buffer was made without", name);
  }
  return buffer_of(range);
}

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

VkBufferCreateInfo Memory::describe(uint64_t bytes) {
  bytes_ = hal::round_up(bytes, hal::kMemoryAlignment);
  usage_ = kUsage;
  if (context_.enabled.device_addresses) usage_ |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  return {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes_, .usage = usage_};
}

std::unique_ptr<Memory> Memory::reserve(const Context& context, uint64_t bytes) {
  constexpr uint64_t kUsualBlock = 64 << 10;
  auto memory = std::make_unique<Memory>(context);
  VkBufferCreateInfo info = memory->describe(hal::round_up(bytes, kUsualBlock));
  info.flags = VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT;
  const uint64_t reserved = context.reserved += info.size;
  if (reserved > context.adapter.properties.limits.sparseAddressSpaceSize ||
      info.size > context.adapter.properties13.maxBufferSize ||
      context.api.vkCreateBuffer(context.device, &info, nullptr, &memory->buffer_) != VK_SUCCESS) {
    context.reserved -= info.size;
    return nullptr;
  }
  VkMemoryRequirements needs{};
  context.api.vkGetBufferMemoryRequirements(context.device, memory->buffer_, &needs);
  memory->granule_ = std::max(needs.alignment, kUsualBlock);
  memory->find_address();
  return memory;
}

std::unique_ptr<Memory> Memory::try_allocate(const Context& context, uint64_t bytes, Place place) {
  auto memory = std::make_unique<Memory>(context);
  const VkBufferCreateInfo buffer = memory->describe(bytes);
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

  memory->find_address();
  memory->mapped_ = static_cast<std::byte*>(allocated.pMappedData);
  return memory;
}

std::unique_ptr<Memory> Memory::allocate(const Context& context, uint64_t bytes, Place place) {
  std::unique_ptr<Memory> memory = try_allocate(context, bytes, place);
  if (memory) return memory;
  throw OutOfMemory(
      fmt::format("Vulkan has no room for {} bytes of {} memory", bytes, place == Place::Host ? "host" : "device"));
}

std::unique_ptr<Memory> Memory::wrap(const Context& context, VkBuffer buffer, VkDeviceSize size,
                                     VkBufferUsageFlags usage) {
  if (buffer == VK_NULL_HANDLE) fail("wrap: the buffer is null");
  if (size == 0 || size % kWrappedSizeUnit != 0) {
    fail("wrap: the buffer has {} bytes, and must have a multiple of {} that isn't 0", size, kWrappedSizeUnit);
  }
  if ((usage & VK_BUFFER_USAGE_STORAGE_BUFFER_BIT) == 0)
    fail("wrap: the buffer's usage lacks VK_BUFFER_USAGE_STORAGE_BUFFER_BIT");
  auto memory = std::make_unique<Memory>(context);
  memory->buffer_ = buffer;
  memory->bytes_ = size;
  memory->usage_ = usage;
  memory->find_address();
  // A binding has no such need.
  if (memory->address_ % kWrappedAlignment != 0) memory->address_ = 0;
  return memory;
}

void Memory::find_address() {
  if (!context_.enabled.device_addresses || (usage_ & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) == 0) return;
  const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer_};
  address_ = context_.api.vkGetBufferDeviceAddress(context_.device, &info);
}

Memory::~Memory() {
  if (allocation_ != nullptr) vmaDestroyBuffer(context_.allocator, buffer_, allocation_);
  if (granule_ == 0) return;
  context_.api.vkDestroyBuffer(context_.device, buffer_, nullptr);
  context_.reserved -= bytes_;
}

VkBuffer transfer_source(const hal::Range& range) {
  return buffer_for(range, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, "VK_BUFFER_USAGE_TRANSFER_SRC_BIT");
}

VkBuffer transfer_destination(const hal::Range& range) {
  return buffer_for(range, VK_BUFFER_USAGE_TRANSFER_DST_BIT, "VK_BUFFER_USAGE_TRANSFER_DST_BIT");
}

}  // namespace spate::backends::vulkan
