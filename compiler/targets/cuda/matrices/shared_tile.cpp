#include "spate/compiler/targets/cuda/matrices/shared_tile.hpp"

#include <bit>
#include <numeric>

namespace spate::targets::cuda {
namespace {

using passes::tiles::View;

constexpr uint32_t kChunkElements = 8;
constexpr uint32_t kWidestPanel = 64;
/// How many words of an unaligned view an invocation asks for before it waits for the first.
constexpr uint32_t kWordsInFlight = 32;

/// Deals out a tile's runs so that each invocation goes down a column, and its addresses advance by a constant.
struct Sweep {
  Sweep(Code& at, const SharedTile& tile, uint32_t run_length)
      : code(at),
        rows(tile.rows),
        run(run_length),
        across(std::gcd(tile.columns / run, code.invocations())),
        strips(tile.columns / run / across),
        down(code.invocations() / across),
        rounds((rows + down - 1) / down),
        first_row(code.now(code.invocation() / across)) {}

  void for_each_column(bool unroll, const Code::Body& visit) const {
    const auto body = [&](const Expr& strip) { visit(code.now((strip * across + code.invocation() % across) * run)); };
    unroll ? code.unrolled("strip", strips, body) : code.repeat("strip", strips, body);
  }

  /// `top` is the place of the invocation's first run in this column.
  void at_row(const View& view, const View::Place& top, const Expr& round,
              const std::function<void(const Expr& row, const Expr& index, const Expr& has_row)>& visit) const {
    using enum ir::TileOperand;
    const Expr below = code.now(round * down);
    const Expr row = code.now(first_row + below);
    code.when(rows % down == 0 ? code.builder.boolean(true) : row < rows, [&] {
      visit(row, code.now(top.index + below * view[RowStride]),
            code.now(view[Layer] < view[Layers] && view[Row] + row < view[Rows]));
    });
  }

  Code& code;
  uint32_t rows;
  uint32_t run;
  uint32_t across;  ///< Invocations side by side.
  uint32_t strips;
  uint32_t down;  ///< Rows in a round.
  uint32_t rounds;
  Expr first_row;
};

}  // namespace

bool SharedTile::can_hold(const ir::Type& tile) {
  return spate::bytes_of(tile.scalar) == 2 && tile.count % 8 == 0 && tile.columns % 16 == 0;
}

uint32_t SharedTile::panel_columns_of(const ir::Type& tile) { return std::gcd(tile.columns, kWidestPanel); }

uint32_t SharedTile::bytes_of(const ir::Type& tile) {
  return ((2 * tile.count * tile.columns) + kSwizzleAlignment - 1) / kSwizzleAlignment * kSwizzleAlignment;
}

uint32_t SharedTile::panel_columns() const { return std::gcd(columns, kWidestPanel); }

Expr SharedTile::offset_of(const Expr& row, const Expr& column) const {
  const uint32_t width = panel_columns();
  const Expr turn = row % 8 / (kWidestPanel / width) * 16;
  return offset + column / width * panel_bytes() + row * row_bytes() + ((column % width * 2) ^ turn);
}

std::array<Expr, 2> SharedTile::descriptor(Code& code, const Expr& memory_address, const Expr& row,
                                           const Expr& column) const {
  // In steps of 16 bytes: the start, the distance between panels, and that between groups of 8 rows.
  const uint32_t width = panel_columns();
  const Expr within = column / width * (panel_bytes() / 16) + row * (row_bytes() / 16) + column % width / 8;
  const auto swizzle = static_cast<uint32_t>(std::countr_zero(kWidestPanel / width)) + 1;
  return {(memory_address + offset) / 16 % (1U << 14) + within + (panel_bytes() / 16 << 16),
          code.number((8 * row_bytes() / 16) | (swizzle << 30))};
}

void Mover::fetch(const View& from, const SharedTile& to) const {
  using enum ir::TileOperand;
  const Expr start = instructions.low_address(code.at(from.buffer(), 0)) / 2;
  const Expr steps = code.let("steps", start | (from[Layer] * from[LayerStride]) | from[RowStride] | from[Column]);
  code.either(
      steps % kChunkElements == 0, [&] { copy_runs(from, to, kChunkElements); },
      [&] { code.either(steps % 2 == 0, [&] { copy_runs(from, to, 2); }, [&] { load_pairs(from, to); }); });
}

void Mover::copy_runs(const View& from, const SharedTile& to, uint32_t run) const {
  const Sweep sweep(code, to, run);
  sweep.for_each_column(run == kChunkElements, [&](const Expr& column) {
    const View::Place top = from.place(sweep.first_row, column);
    const Expr columns = from[ir::TileOperand::Columns];
    const Expr bytes = code.let("bytes", select(top.column < columns, min(columns - top.column, run) * 2, 0));
    const auto copy = [&](const Expr& round) {
      sweep.at_row(from, top, round, [&](const Expr& row, const Expr& index, const Expr& has_row) {
        const Expr wanted = code.now(select(has_row, bytes, 0));
        instructions.copy_async(memory_address + to.offset_of(row, column), 2 * run,
                                code.at(from.buffer(), select(wanted != 0, index, 0)), wanted);
      });
    };
    run == kChunkElements ? code.unrolled("round", sweep.rounds, copy) : code.repeat("round", sweep.rounds, copy);
  });
}

void Mover::load_pairs(const View& from, const SharedTile& to) const {
  const Sweep sweep(code, to, 2);
  const uint32_t batch = std::gcd(sweep.rounds, kWordsInFlight);
  sweep.for_each_column(false, [&](const Expr& column) {
    const View::Place top = from.place(sweep.first_row, column);
    code.repeat("batch", sweep.rounds / batch, [&](const Expr& turn) {
      const ir::ValueId halves = code.array("halves", from.scalar(), 2 * batch);
      code.unrolled("i", batch, [&](const Expr& i) {
        sweep.at_row(from, top, turn * batch + i, [&](const Expr&, const Expr& index, const Expr& has_row) {
          for (const uint32_t side : {0U, 1U}) {
            code.when(has_row && top.column + side < from[ir::TileOperand::Columns],
                      [&] { code.set(halves, i * 2 + side, code.get(from.buffer(), index + side)); });
          }
        });
      });
      code.unrolled("i", batch, [&](const Expr& i) {
        sweep.at_row(from, top, turn * batch + i, [&](const Expr& row, const Expr&, const Expr&) {
          const Expr low = code.get(halves, i * 2);
          code.set(memory, to.offset_of(row, column) / 4, pack_halves(code, low, code.get(halves, i * 2 + 1)));
        });
      });
    });
  });
}

void Mover::write_out(const SharedTile& from, const View& to) const {
  const auto move_runs = [&](uint32_t run) {
    const uint32_t across = from.columns / run;
    code.dealt(from.rows * across, false, [&](const Expr& item) {
      const Expr row = code.now(item / across);
      const Expr column = code.now(item % across * run);
      std::vector<Expr> elements;
      for (const Expr& word : code.get_run(memory, from.offset_of(row, column) / 4, run / 2)) {
        const Expr pair = unpack_halves(code, to.scalar(), word);
        elements.insert(elements.end(), {pair[0], pair[1]});
      }
      to.write(row, column, elements);
    });
  };
  // Where elements go one by one, lanes take short runs, so that a warp's stores lie close together.
  code.either(to.aligns(kChunkElements), [&] { move_runs(kChunkElements); }, [&] { move_runs(2); });
}

}  // namespace spate::targets::cuda
