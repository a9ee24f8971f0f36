#pragma once

#include <vector>

#include "spate/runtime/core/detail/device_state.hpp"
#include "spate/runtime/core/kernel.hpp"

namespace spate::detail {

/// Finds or makes the pipeline that suits these operands, and the ranges of its bindings. The grid is left unset.
hal::Dispatch specialise(const Kernel& kernel, const DeviceState& device, std::vector<hal::Operand> operands,
                         bool split_grid);

}  // namespace spate::detail
