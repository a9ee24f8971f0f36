#pragma once

#include <cstdint>
#include <vector>

#include "spate/compiler/passes/tiles/code.hpp"

namespace spate::passes::tiles {

/// The part of a buffer that a TileLoad or a TileStore names. Rows and columns count from the tile's corner, and the
/// column of a run is a multiple of its length, a power of two.
class View {
 public:
  /// The buffer of a narrow view may start off 16 bytes.
  View(Code& code, const ir::Value& access, bool narrow);

  Scalar scalar() const;
  /// The longest run that divides `columns`, and that one access can move.
  uint32_t longest_run(uint32_t columns) const;
  /// Whether the runs of this length start at multiples of it.
  Expr aligns(uint32_t run) const;
  /// Whether it has that many columns from the corner on.
  Expr has_columns(uint32_t count) const;

  struct Place {
    Expr index;  ///< In the buffer.
    Expr has_row;
    Expr column;  ///< In the view, which may lack it.
  };
  Place place(const Expr& row, const Expr& column) const;
  Expr has(const Place& place, uint32_t offset = 0) const;

  /// Elements outside the view read as 0, and aren't written.
  std::vector<Expr> read(const Expr& row, const Expr& column, uint32_t run) const;
  void write(const Expr& row, const Expr& column, const std::vector<Expr>& values) const;

  ir::ValueId buffer() const { return access_.operand(ir::TileOperand::Buffer); }
  Expr operator[](ir::TileOperand which) const { return access_.operand(which); }

 private:
  /// Builds `whole` for a run that one access can move, and `single` for each element of another that is in the view.
  void move(const Place& first, uint32_t run, const std::function<void()>& whole,
            const std::function<void(uint32_t)>& single) const;

  Code& code_;
  ir::Value access_;
  bool narrow_;
};

}  // namespace spate::passes::tiles
