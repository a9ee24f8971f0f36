#pragma once

#include "spate/compiler/targets/cuda/matrices/instructions.hpp"
#include "spate/compiler/targets/emit.hpp"

namespace spate::targets::cuda {

/// Turns cooperative matrices into the fragments of mma.sync if it can take them all, and otherwise into plain code.
void lower_matrices(ir::Module& module, const EmitOptions& options, MatrixCode& output);

}  // namespace spate::targets::cuda
