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

  Form flipped() const { return {use, !transposed}; }
  auto operator<=>(const Form&) const = default;
};

struct TileForms {
  workgroup_matrices::Grain grain;
  std::map<ir::ValueId, std::set<Form>> needed;
};

/// The device's shape for products of this scalar that are summed in f32; the largest, if it has several.
std::optional<MatrixShape> product_shape(const MatrixSupport& matrices, Scalar input);

/// The forms that the users of each tile need, after inline_tile_functions. None unless the kernel has a product, and
/// matrices of workgroup scope can be all its tiles.
std::optional<TileForms> find_tile_forms(const ir::Module& module, const EmitOptions& options);

}  // namespace spate::targets::spirv
