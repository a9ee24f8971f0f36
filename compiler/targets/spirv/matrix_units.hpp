#pragma once

#include "spate/compiler/targets/spirv/tile_forms.hpp"

namespace spate::targets::spirv {

/// Puts tiles on the best of the device's matrix units that can take them, or turns them into plain code.
std::vector<AlignedView> place_tiles(ir::Module& module, const EmitOptions& options);

/// Lists the views as tensor maps whose fields have no bytes. The runtime then tests their strides as it does CUDA's,
/// and emits again with a buffer that fails among the narrow ones.
void have_host_check(const std::vector<AlignedView>& views, Program& program);

/// Whether the device's units can take every matrix of the kernel as it is.
bool has_units_for_matrices(const ir::Module& module, const EmitOptions& options);

/// Adds what the tiles and matrices that are left in a legalised module need.
void require_matrix_units(const ir::Module& module, const MatrixSupport& device, Requirements& needs);

}  // namespace spate::targets::spirv
