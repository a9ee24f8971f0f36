#pragma once

#include <cstdint>
#include <utility>

namespace spate::targets::spirv {

/// The `immediate` of an Op::Intrinsic. All work on tiles, each of which is a matrix of workgroup scope.
enum class Intrinsic : uint8_t {
  /// (pointer, then a size, a stride and a position for each dimension, outermost first), and for a store the tile.
  /// The tile spans the last two. With two dimensions it lies within them; with three, what lies outside is clipped.
  Load,
  LoadTransposed,
  Store,
  /// (accumulator): each row of the result, which may have other columns, is filled with what that row comes to.
  RowSum,
  RowMax,
  RowMin,
  RowAny,  ///< Of a row whose elements are equal.
  /// (accumulator): as the b of a product.
  Transpose,
};

}  // namespace spate::targets::spirv
