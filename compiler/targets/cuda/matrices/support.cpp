#include "spate/compiler/targets/cuda/matrices/support.hpp"

#include "spate/compiler/targets/common/pipeline.hpp"
#include "spate/compiler/targets/cuda/active_lanes.hpp"

namespace spate::targets::cuda {

MatrixSupport matrix_support(MatrixUnits units) {
  return {
      .units = units, .subgroup_size = kWarpSize, .shapes = {{.m = 16, .n = 8, .k = 16}, {.m = 16, .n = 16, .k = 16}}};
}

uint32_t least_workgroup_bytes(MatrixUnits units) { return (units == MatrixUnits::Wgmma ? 227 : 99) * 1024; }

bool has_whole_warps(const ir::Module& module, const EmitOptions& options) {
  const auto [x, y, z] = module.workgroup_size;
  return x * y * z % kWarpSize == 0 && !emulates_subgroups(module, options);
}

bool can_use_units(const ir::Module& module, const EmitOptions& options) {
  const MatrixUnits units = options.matrices.units;
  return (units == MatrixUnits::Mma || units == MatrixUnits::Wgmma) && has_whole_warps(module, options);
}

}  // namespace spate::targets::cuda
