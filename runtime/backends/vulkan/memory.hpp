#pragma once

#include <memory>
#include <span>

#include "spate/runtime/backends/vulkan/context.hpp"

namespace spate::backends::vulkan {

enum class Place : uint8_t {
  Device,
  Host,          ///< Mapped and cached: for copies in either direction.
  MappedDevice,  ///< The device's memory, which the host can write; not every device has any.
};

class Memory final : public hal::Memory {
 public:
  /// Null when there is no room.
  static std::unique_ptr<Memory> try_allocate(const Context& context, uint64_t bytes, Place place);
  /// Throws an Error when there is no room.
  static std::unique_ptr<Memory> allocate(const Context& context, uint64_t bytes, Place place);
  /// A sparse buffer, with nothing bound. Null when the driver refuses it.
  static std::unique_ptr<Memory> reserve(const Context& context, uint64_t bytes);
  /// An application's buffer, which stays its own. Throws an Error when kernels can't use it.
  static std::unique_ptr<Memory> wrap(const Context& context, VkBuffer buffer, VkDeviceSize size,
                                      VkBufferUsageFlags usage);

  explicit Memory(const Context& context) : context_(context) {}
  ~Memory() override;

  VkBuffer buffer() const { return buffer_; }
  VkBufferUsageFlags usage() const { return usage_; }
  hal::Range whole() const { return {.memory = this, .bytes = bytes_}; }

 private:
  VkBufferCreateInfo describe(uint64_t bytes);
  void find_address();

  const Context& context_;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkBufferUsageFlags usage_ = 0;
  VmaAllocation allocation_ = nullptr;  ///< Null for an application's buffer, and for a sparse one.
};

inline VkBuffer buffer_of(const hal::Range& range) { return static_cast<const Memory*>(range.memory)->buffer(); }
/// The same, for a copy or a fill. These throw an Error when an application's buffer wasn't made for that.
VkBuffer transfer_source(const hal::Range& range);
VkBuffer transfer_destination(const hal::Range& range);

}  // namespace spate::backends::vulkan
