#pragma once

#include "spate/runtime/base/device_info.hpp"
#include "spate/runtime/core/detail/kernel_state.hpp"

namespace spate::detail {

/// A kernel's code for a device, adapted to its subgroups and matrix units; empty when it interprets the IR.
/// Throws an Error with what the kernel needs and what the device has, when the device can't run it.
const Program& fitting_program(const Kernel& kernel, const DeviceInfo& device, targets::EmitOptions how);

}  // namespace spate::detail
