#pragma once

#include "spate/compiler/targets/cuda/matrices/instructions.hpp"
#include "spate/compiler/targets/emit.hpp"

namespace spate::targets::cuda {

/// Lowers tiles for the device's matrix units, with as many of the kernel's stages as its shared memory can hold. What
/// the units can't take becomes plain code.
void lower_tiles(ir::Module& module, const EmitOptions& options, MatrixCode& output);

}  // namespace spate::targets::cuda
