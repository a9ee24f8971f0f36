#pragma once

#include "spate/compiler/package/kernel.hpp"

namespace spate {

/// The buffer `NAME` of a u32 uniform called `NAME_bytes`, which defaults to the size of that buffer's view. None for
/// any other parameter.
const Parameter* buffer_measured_by(const KernelInfo& kernel, const Parameter& uniform);

}  // namespace spate
