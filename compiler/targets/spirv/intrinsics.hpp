#pragma once

#include <cstdint>
#include <utility>

namespace spate::targets::spirv {

/// The `immediate` of an Op::Intrinsic. All work on tiles, each of which is a matrix of workgroup scope.
enum class Intrinsic : uint8_t {
  /// (pointer, then a size, a stride and a position for each of two or three dimensions, outermost first), and for a
  /// store the tile, which spans the last two. What lies outside is clipped; a `native` access has no such part.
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
