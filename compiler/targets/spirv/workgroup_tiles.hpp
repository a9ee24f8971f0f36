#pragma once

#include "spate/compiler/targets/spirv/tile_forms.hpp"

namespace spate::targets::spirv {

/// Leaves tiles that are matrices of workgroup scope, for NV_cooperative_matrix2, each with its use in its type.
///
/// The a and b of a product keep their scalar. Every other tile is an accumulator of f32, as a per-element operation
/// takes and gives one type; and a single column is repeated across the narrowest accumulator.
void lower_to_workgroup_matrices(ir::Module& module, const workgroup_matrices::Grain& grain);

}  // namespace spate::targets::spirv
