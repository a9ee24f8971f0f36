#pragma once

#include "spate/compiler/targets/emit.hpp"

namespace spate::targets {

/// A compute shader for Vulkan 1.2; for 1.3 when it uses subgroups or integer dot products.
Program emit_spirv(ir::Module module, const EmitOptions& options);

}  // namespace spate::targets
