#pragma once

#include <memory>

#include "spate/runtime/hal/device.hpp"

namespace spate::backends::cpu {

/// The interpreter. A kernel that needs another subgroup size gets that one.
std::unique_ptr<hal::Device> open(uint32_t subgroup_size);

}  // namespace spate::backends::cpu
