#pragma once

#include <memory>

#include "spate/runtime/hal/device.hpp"

namespace spate::backends {

/// Null when the back end never has drivers of that kind. Throws an Error that says why, when it finds no device.
/// It changes the environment while it runs, so only one thread may call it at a time.
std::unique_ptr<hal::Device> open(Backend backend, hal::Drivers drivers);

/// That of the interpreter that `open` gives.
inline constexpr uint32_t kUsualSubgroupSize = 32;
std::unique_ptr<hal::Device> open_interpreter(uint32_t subgroup_size);

}  // namespace spate::backends
