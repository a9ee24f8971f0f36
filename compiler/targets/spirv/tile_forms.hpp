#pragma once

#include <map>
#include <optional>
#include <set>

#include "spate/compiler/package/workgroup_matrices.hpp"
#include "spate/compiler/targets/emit.hpp"

namespace spate::targets::spirv {

/// A way in which a tile is needed as a matrix. An accumulator is of f32 whatever the tile holds.
struct Form {
  ir::MatrixUse use = ir::MatrixUse::Accumulator;
  bool transposed = false;

  bool is_factor() const { return use != ir::MatrixUse::Accumulator; }
  Form flipped() const { return {use, !transposed}; }
  auto operator<=>(const Form&) const = default;
};

/// A view of factors whose strides the code takes to be multiples of 16 bytes, which the host must check.
struct AlignedView {
  uint32_t parameter = 0;
  TensorMap map;  ///< Its sizes are 1, as they are the kernel's business.
};

struct WorkgroupFit {
  workgroup_matrices::Grain grain;
  std::vector<AlignedView> aligned_views;
};

/// The device's shape for products of this scalar that are summed in f32; the largest, if it has several.
std::optional<MatrixShape> product_shape(const MatrixSupport& matrices, Scalar input);

/// The forms that the users of each tile need, after inline_tile_functions.
using NeededForms = std::map<ir::ValueId, std::set<Form>>;
NeededForms needed_forms(const ir::Module& module);

/// None unless the kernel has a product, and matrices of workgroup scope can be all its tiles.
std::optional<WorkgroupFit> fit_workgroup_matrices(const ir::Module& module, const EmitOptions& options);

}  // namespace spate::targets::spirv
