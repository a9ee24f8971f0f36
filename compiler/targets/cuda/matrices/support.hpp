#pragma once

#include "spate/compiler/targets/emit.hpp"

namespace spate::targets::cuda {

/// What a device with mma.sync, or with wgmma too, offers.
MatrixSupport matrix_support(MatrixUnits units);

/// The shared memory that every device with those units gives a workgroup.
uint32_t least_workgroup_bytes(MatrixUnits units);

/// Whether the kernel's subgroups are warps, and none is short of lanes.
bool has_whole_warps(const ir::Module& module, const EmitOptions& options);
bool can_use_units(const ir::Module& module, const EmitOptions& options);

}  // namespace spate::targets::cuda
