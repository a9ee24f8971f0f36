#include "spate/compiler/targets/cuda/matrices/shared_tile.hpp"

#include <bit>
#include <numeric>

namespace spate::targets::cuda {
namespace {

using passes::tiles::View;

constexpr uint32_t kChunkElements = 8;
constexpr uint32_t kWidestPanel = 64;
/// How many words of an unaligned view an invocation asks for before it waits for the first.
constexpr uint32_t kWordsInFlight = 16;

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
  code.either(from.aligns(kChunkElements), [&] { fetch_chunks(from, to); }, [&] { fetch_elements(from, to); });
}

void Mover::fetch_chunks(const View& from, const SharedTile& to) const {
  const uint32_t across = to.columns / kChunkElements;
  code.dealt(to.rows * across, true, [&](const Expr& chunk) {
    const Expr row = code.now(chunk / across);
    const Expr column = code.now(chunk % across * kChunkElements);
    const View::Place place = from.place(row, column);
    const Expr inside = code.now(from.has(place));
    const Expr bytes = select(inside, min(from[ir::TileOperand::Columns] - place.column, kChunkElements) * 2, 0);
    instructions.copy_async(memory_address + to.offset_of(row, column),
                            code.at(from.buffer(), select(inside, place.index, 0)), bytes);
  });
}

void Mover::fetch_elements(const View& from, const SharedTile& to) const {
  const uint32_t across = to.columns / 2;
  const uint32_t total = to.rows * across;
  const uint32_t rounds = (total + code.invocations() - 1) / code.invocations();
  const uint32_t batch = std::min(rounds, kWordsInFlight);
  code.repeat("batch", (rounds + batch - 1) / batch, [&](const Expr& turn) {
    const auto for_each_pair = [&](const std::function<void(const Expr&, const Expr&, const Expr&)>& visit) {
      code.unrolled("i", batch, [&](const Expr& i) {
        const Expr pair = code.now((turn * batch + i) * code.invocations() + code.invocation());
        const Expr exists = total % (batch * code.invocations()) == 0 ? code.builder.boolean(true) : pair < total;
        code.when(exists, [&] { visit(i, code.now(pair / across), code.now(pair % across * 2)); });
      });
    };
    const ir::ValueId halves = code.array("halves", from.scalar(), 2 * batch);
    for_each_pair([&](const Expr& i, const Expr& row, const Expr& column) {
      const View::Place place = from.place(row, column);
      for (const uint32_t side : {0U, 1U}) {
        code.when(from.has(place, side),
                  [&] { code.set(halves, i * 2 + side, code.get(from.buffer(), place.index + side)); });
      }
    });
    for_each_pair([&](const Expr& i, const Expr& row, const Expr& column) {
      const Expr low = code.get(halves, i * 2);
      code.set(memory, to.offset_of(row, column) / 4, pack_halves(code, low, code.get(halves, i * 2 + 1)));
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
