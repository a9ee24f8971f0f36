#pragma once

#include <vector>

#include "spate/runtime/core/kernel.hpp"
#include "spate/runtime/hal/device.hpp"

namespace spate::detail {

/// Finds or makes the pipeline that suits these operands, and the ranges of its bindings. The grid is left unset.
hal::Dispatch specialise(const Kernel& kernel, hal::Device& device, std::vector<hal::Operand> operands,
                         bool split_grid);

}  // namespace spate::detail
