#pragma once

#include "spate/compiler/package/program.hpp"

namespace spate::targets::cuda {

/// What a device with mma.sync, or with wgmma too, offers.
inline MatrixSupport matrix_support(MatrixUnits units) {
  return {.units = units, .subgroup_size = 32, .shapes = {{.m = 16, .n = 8, .k = 16}, {.m = 16, .n = 16, .k = 16}}};
}

/// The shared memory that every device with those units gives a workgroup.
inline uint32_t least_workgroup_bytes(MatrixUnits units) { return (units == MatrixUnits::Wgmma ? 227 : 99) * 1024; }

}  // namespace spate::targets::cuda
