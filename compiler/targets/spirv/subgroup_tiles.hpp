#pragma once

#include "spate/compiler/passes/tiles/lower_tiles.hpp"
#include "spate/compiler/targets/emit.hpp"

namespace spate::targets::spirv {

/// Lowers tiles as passes::lower_tiles does, after inline_tile_functions, except for the products that the device's
/// subgroup matrices can take. Their operands pass through workgroup memory, and so do their sums on the way back to
/// the invocations; a sum that a loop only adds to stays in matrices until the loop ends.
void lower_to_subgroup_matrices(ir::Module& module, passes::TileOptions options, const MatrixSupport& matrices);

}  // namespace spate::targets::spirv
