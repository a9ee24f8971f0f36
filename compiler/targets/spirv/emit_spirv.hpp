#pragma once

#include "spate/compiler/targets/common/pipeline.hpp"

namespace spate::targets {

/// A compute shader. Unless the options fix the version it is for Vulkan 1.2, or for 1.3 when it uses subgroups or
/// integer dot products. `last` prepares it for a translator, once its meaning is pinned down.
Program emit_spirv(ir::Module module, const EmitOptions& wanted, const Pass& last = {.wanted = false});

}  // namespace spate::targets
