#pragma once

#include "spate/compiler/targets/emit.hpp"

namespace spate::targets {

/// Checks that WGSL can express a valid module, legalises it, and prints it.
Program emit_wgsl(ir::Module module, const EmitOptions& options);

}  // namespace spate::targets
