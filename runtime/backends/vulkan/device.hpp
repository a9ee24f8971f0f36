#pragma once

#include "spate/runtime/base/vulkan_handles.hpp"
#include "spate/runtime/hal/device.hpp"

namespace spate::backends::vulkan {

std::unique_ptr<hal::Device> open(hal::Drivers drivers);

/// An application's device. Throws an Error that says what is missing or unfit.
std::unique_ptr<hal::Device> borrow(const VulkanHandles& handles);
/// An application's buffer, on a device from `borrow`. Throws an Error when kernels can't use it.
std::unique_ptr<hal::Memory> wrap(const hal::Device& device, VkBuffer buffer, VkDeviceSize size,
                                  VkBufferUsageFlags usage);

}  // namespace spate::backends::vulkan
