#pragma once

#include <array>
#include <cstdint>

#include "spate/compiler/passes/tiles/view.hpp"
#include "spate/compiler/targets/cuda/matrices/instructions.hpp"

namespace spate::targets::cuda {

/// A tile of f16 or bf16 in shared memory, as the copy engine writes it and wgmma reads it. It is cut into panels of
/// 16, 32 or 64 columns, one after another. A panel is its rows, whose chunks of 16 bytes are swizzled: each 8 rows
/// put a column in 8 different sets of banks.
struct SharedTile {
  uint32_t rows;
  uint32_t columns;
  Expr offset;  ///< Bytes into the tiles' memory; a multiple of kSwizzleAlignment.

  static bool can_hold(const ir::Type& tile);
  static uint32_t panel_columns_of(const ir::Type& tile);
  /// With the padding up to the next tile.
  static uint32_t bytes_of(const ir::Type& tile);

  uint32_t panel_columns() const;
  uint32_t row_bytes() const { return 2 * panel_columns(); }
  uint32_t panel_bytes() const { return rows * row_bytes(); }
  Expr offset_of(const Expr& row, const Expr& column) const;
  /// wgmma's descriptor, low word first, of the part from a row on that is a multiple of 8.
  std::array<Expr, 2> descriptor(Code& code, const Expr& memory_address, const Expr& row, const Expr& column) const;
};

/// Moves tiles between buffers and shared memory, with every invocation's help.
struct Mover {
  Code& code;
  Instructions& instructions;
  ir::ValueId memory;
  Expr memory_address;

  /// With cp.async where the view's rows start on 4 bytes. The caller commits and awaits the copies.
  void fetch(const passes::tiles::View& from, const SharedTile& to) const;
  void write_out(const SharedTile& from, const passes::tiles::View& to) const;

 private:
  void copy_runs(const passes::tiles::View& from, const SharedTile& to, uint32_t run) const;
  void load_pairs(const passes::tiles::View& from, const SharedTile& to) const;
};

}  // namespace spate::targets::cuda
