#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Wraps shift counts at the width. WGSL promises that itself, but wgpu hands the count to Vulkan as it is.
void guard_shifts(ir::Module& module);

}  // namespace spate::passes
