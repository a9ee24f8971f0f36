#pragma once

#include <optional>
#include <string>

#include "spate/runtime/base/device_info.hpp"
#include "spate/runtime/core/kernel.hpp"

namespace spate {

/// Why the device can't run the kernel, with what the kernel needs and what the device has; none when it can.
std::optional<std::string> misfit(const Kernel& kernel, const DeviceInfo& device);

}  // namespace spate
