#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/known_multiple.hpp"
#include "spate/compiler/targets/common/host_formula.hpp"
#include "spate/compiler/targets/cuda/active_lanes.hpp"
#include "spate/compiler/targets/cuda/matrices/tile_lowering.hpp"

namespace spate::targets::cuda {
namespace {

using ir::Op;
using ir::TileOperand;
using ir::ValueId;
using passes::tiles::Copier;

constexpr uint32_t kBarrierBytes = 8;
constexpr uint32_t kTallestBox = 256;
/// They take 128 bytes each, of the 4 KiB that a kernel's arguments may.
constexpr size_t kMostTensorMaps = 12;

uint32_t box_rows(uint32_t rows) { return rows <= kTallestBox ? rows : std::gcd(rows, kTallestBox); }

/// The load, as it will be in the turn that was copied.
ir::Value in_turn(ir::Value load, const Copier& turn) {
  for (ValueId& operand : load.operands) operand = turn[operand];
  return load;
}

}  // namespace

void TileLowering::plan_ring(ValueId loop) {
  const std::vector<ValueId>& body = module_[module_[loop].blocks[0]].values;
  std::vector<ValueId> loads = body;
  std::erase_if(loads, [&](ValueId id) { return !is_fetched(id); });
  if (loads.empty()) return;
  std::optional<passes::tiles::Lookahead> ahead = passes::tiles::Lookahead::of(module_, uses_, loop, loads);
  if (!ahead) return;

  Ring ring{.loop = loop, .ahead = std::move(*ahead), .loads = loads};
  std::vector<TensorMap> maps;
  for (const ValueId load : loads) {
    ring.stage_bytes += SharedTile::bytes_of(module_.type_of(load));
    if (std::optional<TensorMap> map = tensor_map_for(load)) maps.push_back(std::move(*map));
  }
  if (maps.size() == loads.size() && output_.tensor_maps.size() + maps.size() <= kMostTensorMaps) {
    for (size_t i = 0; i < loads.size(); ++i) {
      const ir::Global& buffer = module_[module_[module_[loads[i]].operand(TileOperand::Buffer)].global()];
      ring.maps.push_back(
          passes::add_hidden_uniform(module_, buffer.name + "_map", ir::Role::TensorMap, 1, buffer.parameters));
      output_.tensor_maps.push_back(std::move(maps[i]));
      module_[module_[ring.maps.back()].global()].unit = static_cast<uint32_t>(output_.tensor_maps.size());
    }
    ring.overlapped = overlapping_products(ring);
  }
  const auto product = std::find_if(std::ranges::find(body, loads[0]), body.end(),
                                    [&](ValueId id) { return module_[id].op == Op::TileMulAdd; });
  if (product != body.end() && suits_warpgroups(*product)) ring.refill_in = *product;
  if (!ring.overlapped.empty()) ring.refill_in = ring.overlapped.back();
  rings_.push_back(std::move(ring));
}

std::optional<TensorMap> TileLowering::tensor_map_for(ValueId load) const {
  using enum TileOperand;
  const ir::Value& value = module_[load];
  const ir::Type& type = module_[value.type];
  const ir::Global& buffer = module_[module_[value.operand(Buffer)].global()];
  // The engine takes only boxes that start on 16 bytes.
  if (!on_hopper_ || passes::is_among(buffer, options_.narrow_buffers) ||
      passes::known_multiple(module_, value.operand(Column)) < 8) {
    return std::nullopt;
  }
  std::optional<Formula> formula =
      host_formula(module_, std::array{value.operand(Columns), value.operand(Rows), value.operand(Layers),
                                       value.operand(RowStride), value.operand(LayerStride)});
  const auto decides = [&](uint32_t parameter) { return steps_depend_on(formula->steps, parameter); };
  if (!formula || std::ranges::any_of(emit_options_.dynamic_uniforms, decides)) return std::nullopt;
  const std::vector<uint32_t>& results = formula->results;
  return TensorMap{.scalar = type.scalar,
                   .steps = std::move(formula->steps),
                   .sizes = {results[0], results[1], results[2]},
                   .strides = {results[3], results[4]},
                   .box = {SharedTile::panel_columns_of(type), box_rows(type.count)},
                   .swizzle_bytes = 2 * SharedTile::panel_columns_of(type)};
}

/// All the loop's products, if each adds tiles from shared memory to a variable that the loop does nothing else with.
std::vector<ValueId> TileLowering::overlapping_products(const Ring& ring) const {
  const std::vector<ValueId>& body = module_[module_[ring.loop].blocks[0]].values;
  std::vector<ValueId> products;
  std::vector<ValueId> allowed = ring.loads;
  for (const ValueId id : body) {
    if (module_[id].op != Op::TileMulAdd) continue;
    const ValueId before = module_[id].operands[2];
    const bool accumulates = module_[before].op == Op::Load && module_[before].operands[0] == uses_.destination(id) &&
                             uses_.stays_in_place(before) && std::ranges::contains(body, before);
    if (!accumulates || !suits_warpgroups(id) || !is_fetched(uses_.operand(id, 0).tile) ||
        !is_fetched(uses_.operand(id, 1).tile)) {
      return {};
    }
    products.push_back(id);
    allowed.insert(allowed.end(), {before, id, uses_.users(id)[0]});
  }
  bool alone = true;
  for (const ir::BlockId block : module_[ring.loop].blocks) {
    ir::walk(module_, block, [&](ValueId id) {
      const bool folded = module_[id].op == Op::TileTranspose && uses_.only_feeds_products(id);
      alone &= folded || !passes::tiles::touches_tiles(module_, id) || std::ranges::contains(allowed, id);
    });
  }
  return alone ? products : std::vector<ValueId>{};
}

void TileLowering::open_rings() {
  uint32_t bytes = 0;
  for (Ring& ring : rings_) {
    if (ring.maps.empty()) continue;
    // The counts last as long as the mbarriers' phases do, since a loop may run many times.
    ring.filled = code_.variable("stages_filled", code_.number(0));
    ring.taken = code_.variable("stages_taken", code_.number(0));
    ring.released = code_.variable("stages_released", code_.number(0));
    ring.barriers = std::exchange(bytes, bytes + (2 * stages_ * kBarrierBytes));
    code_.when(code_.invocation() == 0, [&] {
      code_.unrolled("stage", stages_, [&](const Expr& stage) {
        instructions_.init_barrier(barrier_of(ring, stage, false), 1);
        instructions_.init_barrier(barrier_of(ring, stage, true), code_.invocations() / kWarpSize);
      });
    });
  }
  reserved_words_ = (bytes + kSwizzleAlignment - 1) / kSwizzleAlignment * kSwizzleAlignment / 4;
}

Expr TileLowering::barrier_of(const Ring& ring, const Expr& count, bool empty) const {
  return mover_.memory_address + count % stages_ * kBarrierBytes +
         (ring.barriers + (empty ? stages_ * kBarrierBytes : 0));
}

std::vector<SharedTile> TileLowering::tiles_of(const Ring& ring, const Expr& count) {
  const Expr stage = code_.let("stage", count % stages_ * ring.stage_bytes);
  std::vector<SharedTile> tiles;
  uint32_t offset = ring.offset;
  for (const ValueId load : ring.loads) {
    const ir::Type& type = module_.type_of(load);
    tiles.push_back({.rows = type.count, .columns = type.columns, .offset = code_.now(stage + offset)});
    offset += SharedTile::bytes_of(type);
  }
  return tiles;
}

void TileLowering::lower_ring(Ring& ring) {
  const uint32_t words = stages_ * ring.stage_bytes / 4;
  ring.offset = 4 * scratch(words);
  reserved_words_ += words;
  if (ring.maps.empty()) {
    ring.filled = code_.variable("stages_filled", code_.number(0));
    ring.taken = code_.variable("stages_taken", code_.number(0));
  } else {
    instructions_.fence_async(!uses_.follows_buffer_writes(ring.loop));
  }
  code_.barrier();
  ring.ahead.start(code_);
  code_.repeat("stage", stages_ - 1, [&](const Expr&) { refill(ring); });
  finish_fetches();

  Lowering::lower(ring.loop);
  builder_.within(module_[ring.loop].blocks[0], [&] {
    code_.store(ring.taken, code_.load(ring.taken) + 1);
    if (!ring.maps.empty() && ring.overlapped.empty()) release_stage(ring);
  });
  if (!ring.overlapped.empty()) {
    instructions_.await_products(0);
    for (const ValueId product : ring.overlapped) instructions_.pin(held(product));
    release_stage(ring);
  }
  reserved_words_ -= words;
}

void TileLowering::take_stage(const Ring& ring) {
  const Expr count = code_.load(ring.taken);
  if (ring.maps.empty()) {
    // Past this barrier, everyone's copies for this turn are in, and everyone is done with the last turn's.
    instructions_.await_copies(stages_ - 2);
    publish_writes();
  } else {
    instructions_.await_phase(barrier_of(ring, count, false), count / stages_ % 2);
  }
  const std::vector<SharedTile> tiles = tiles_of(ring, count);
  for (size_t i = 0; i < tiles.size(); ++i) shared_.emplace(ring.loads[i], tiles[i]);
  if (!ring.refill_in) refill(ring);
}

void TileLowering::refill(const Ring& ring) {
  const auto fill = [&](const Copier& turn) {
    const Expr count = code_.load(ring.filled);
    if (ring.maps.empty()) {
      const std::vector<SharedTile> tiles = tiles_of(ring, count);
      for (size_t i = 0; i < tiles.size(); ++i) mover_.fetch(view_of(in_turn(module_[ring.loads[i]], turn)), tiles[i]);
    } else {
      copy_boxes(ring, turn, count);
    }
    code_.store(ring.filled, count + 1);
  };
  if (ring.maps.empty()) {
    ring.ahead.advance(code_, fill);
    instructions_.commit_copies();
  } else {
    code_.when(code_.invocation() == 0, [&] { ring.ahead.advance(code_, fill); });
  }
}

void TileLowering::copy_boxes(const Ring& ring, const Copier& turn, const Expr& count) {
  const std::vector<SharedTile> tiles = tiles_of(ring, count);
  uint32_t bytes = 0;
  for (const SharedTile& tile : tiles) bytes += 2 * tile.rows * tile.columns;
  // A new mbarrier counts as having completed an odd phase, so the first round doesn't wait.
  instructions_.await_phase(barrier_of(ring, count, true), (count / stages_ + 1) % 2);
  const Expr full = code_.let("full", barrier_of(ring, count, false));
  instructions_.arrive_expecting(full, bytes);
  for (size_t i = 0; i < tiles.size(); ++i) {
    const SharedTile& tile = tiles[i];
    const passes::tiles::View view = view_of(in_turn(module_[ring.loads[i]], turn));
    for (uint32_t column = 0; column < tile.columns; column += tile.panel_columns()) {
      for (uint32_t row = 0; row < tile.rows; row += box_rows(tile.rows)) {
        instructions_.copy_box(
            mover_.memory_address + tile.offset_of(code_.number(row), code_.number(column)), ring.maps[i],
            {view[TileOperand::Column] + column, view[TileOperand::Row] + row, view[TileOperand::Layer]}, full);
      }
    }
  }
}

/// Hands back the stage that was last taken, if this warp still has it.
void TileLowering::release_stage(const Ring& ring) {
  const Expr count = code_.load(ring.released);
  code_.when(count != code_.load(ring.taken), [&] {
    instructions_.arrive_as_warp(barrier_of(ring, count, true));
    code_.store(ring.released, count + 1);
  });
}

/// Starts the next copies while a warpgroup's product runs, and waits for it unless its loop needn't.
void TileLowering::after_commit(ValueId product, ValueId sum) {
  bool overlaps = false;
  for (const Ring& ring : rings_) {
    overlaps |= std::ranges::contains(ring.overlapped, product);
    if (ring.refill_in != product) continue;
    if (!ring.overlapped.empty()) {
      instructions_.await_products(static_cast<uint32_t>(ring.overlapped.size()));
      release_stage(ring);
    }
    refill(ring);
  }
  if (overlaps) return;
  instructions_.await_products(0);
  instructions_.pin(sum);
}

}  // namespace spate::targets::cuda
