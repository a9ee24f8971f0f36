#pragma once

#include "spate/runtime/hal/device.hpp"

namespace spate::backends::webgpu {

std::unique_ptr<hal::Device> open(hal::Drivers drivers);

}  // namespace spate::backends::webgpu
