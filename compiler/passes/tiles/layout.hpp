#pragma once

#include <cstdint>
#include <vector>

#include "spate/compiler/passes/tiles/code.hpp"

namespace spate::passes::tiles {

/// Adds `number / divisor % count * stride` to a position.
struct Digit {
  uint32_t divisor = 1;
  uint32_t count = 1;
  uint32_t stride = 1;
};

/// Which rows, or columns, an invocation holds in its slots. Digits of the slot and of the invocation's index add up to
/// a position. Slots past the extent hold anything; but all who share the rows of a single column hold that column.
struct Axis {
  uint32_t extent = 1;
  uint32_t run = 1;  ///< Slots come in aligned runs of this many neighbours. It divides the extent.
  std::vector<Digit> by_slot;
  std::vector<Digit> by_invocation;

  uint32_t slots() const;
  Expr position(Code& code, const Expr& slot) const;
  /// The same, or some position within the extent. The run of a slot that starts one fits too.
  Expr safe_position(Code& code, const Expr& slot) const;
  /// Constant unless some slots lie past the extent.
  Expr holds(Code& code, const Expr& position) const;
};

/// An invocation holds the crossings of its rows and its columns, row after row. In one kernel, tiles with as many rows
/// have the same row axis, so that a column meets the tiles beside it without moving.
struct Layout {
  Axis rows;
  Axis columns;

  uint32_t slots() const { return rows.slots() * columns.slots(); }
};

/// Deals out runs of up to 4 rows and columns to a grid of invocations. The grid is the one that gives them the
/// squarest blocks of a tile that has `widest` columns, since a product reads a block's sides and updates its area.
Layout blocked_layout(uint32_t rows, uint32_t columns, uint32_t widest, uint32_t invocations);

}  // namespace spate::passes::tiles
