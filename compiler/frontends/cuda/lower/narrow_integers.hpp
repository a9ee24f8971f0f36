#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::cuda_frontend {

/// Makes `size_t` and `int` arithmetic as cheap as nvcc does. What only a 32-bit index needs is computed in 32 bits.
/// Division, shifts and comparisons are unsigned and 32 bits wide where the operands are known to allow it, and any
/// other 64-bit division first asks whether they do. A signed counter that only grows is taken not to overflow.
/// It comes between two runs of `simplify`, on a kernel with no calls.
void narrow_integers(ir::Module& module);

}  // namespace spate::cuda_frontend
