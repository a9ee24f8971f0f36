#pragma once

#include "spate/runtime/hal/device.hpp"

namespace spate::backends::vulkan {

std::unique_ptr<hal::Device> open(hal::Drivers drivers);

}  // namespace spate::backends::vulkan
