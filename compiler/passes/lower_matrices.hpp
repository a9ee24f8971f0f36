#pragma once

#include <functional>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

struct MatrixLowering {
  uint32_t subgroup_size = 0;  ///< The kernel then needs it. With 0 the code works at any size.
  bool checked = false;  ///< Asserts that a whole subgroup reaches each operation, with equal and aligned operands.
};

bool mentions_matrices(const ir::Module& module);

/// Changes the type of every matrix, wherever it is held. The caller mends the operations on them.
void replace_matrix_types(ir::Module& module, const std::function<ir::TypeId(const ir::Type&)>& replacement);

/// Turns cooperative matrices into arrays, loops and shuffles, for what has no matrix units or lacks a shape. Floats
/// are summed in f32. It comes before lower_bf16.
void lower_matrices(ir::Module& module, const MatrixLowering& options);

}  // namespace spate::passes
