#include "spate/compiler/targets/cuda/matrices/tile_lowering.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/targets/common/pipeline.hpp"
#include "spate/compiler/targets/common/requirements.hpp"
#include "spate/compiler/targets/cuda/active_lanes.hpp"
#include "spate/compiler/targets/cuda/matrices/lower_tiles.hpp"
#include "spate/compiler/targets/cuda/matrices/support.hpp"

namespace spate::targets::cuda {
namespace {

using ir::Op;
using ir::ValueId;

constexpr uint32_t kDefaultStages = 3;
constexpr uint32_t kRegistersOfMultiprocessor = 65536;
/// What an invocation needs beside its sums: addresses, fragments and the like.
constexpr uint32_t kSpareRegisters = 64;
/// The driver keeps this much shared memory for each workgroup.
constexpr uint32_t kDriverBytes = 1024;
/// With more, the units are no busier.
constexpr uint32_t kMostResidentGroups = 4;

passes::TileOptions in_warps(const EmitOptions& options) {
  passes::TileOptions tiles = tile_options(options);
  tiles.subgroup_size = kWarpSize;
  return tiles;
}

}  // namespace

TileLowering::TileLowering(ir::Module& module, const EmitOptions& options, uint32_t stages, MatrixCode& output)
    : Lowering(module, in_warps(options)),
      emit_options_(options),
      stages_(stages),
      output_(output),
      instructions_(code_, output),
      mover_{.code = code_, .instructions = instructions_, .memory = memory_, .memory_address = 0},
      warp_(0),
      on_hopper_(options.matrices.units == MatrixUnits::Wgmma) {}

bool TileLowering::run_on_units() {
  arrange_warps();
  if (warps_down_.empty()) return false;
  output_.resident_groups = kRegistersOfMultiprocessor / code_.invocations() / (registers_for_sums() + kSpareRegisters);
  const ir::BlockId body = module_[module_.entry].body;
  ir::walk(module_, body, [&](ValueId id) {
    if (module_[id].op == Op::Loop && stages_ > 1) plan_ring(id);
  });
  const ir::BlockId opening = builder_.add_block();
  builder_.within(opening, [&] {
    mover_.memory_address = instructions_.shared_address(code_.at(memory_, 0));
    warp_ = instructions_.warp_index();
    open_rings();
  });
  run();
  module_[body].values.insert_range(module_[body].values.begin(), std::exchange(module_[opening].values, {}));
  return true;
}

/// Counts each variable that products add to, and each other product.
uint32_t TileLowering::registers_for_sums() const {
  std::set<ValueId> counted;
  uint32_t registers = 0;
  ir::walk(module_, module_[module_.entry].body, [&](ValueId id) {
    if (module_[id].op != Op::TileMulAdd) return;
    const ValueId variable = uses_.destination(id);
    if (counted.insert(variable ? variable : id).second) registers += layout_of(module_.type_of(id)).slots();
  });
  return registers;
}

void TileLowering::arrange_warps() {
  std::map<uint32_t, uint32_t> widest;
  std::set<uint32_t> whole_rows;  // A warp had better hold these whole: they are reduced, or are the a of a product.
  ir::walk(module_, module_[module_.entry].body, [&](ValueId id) {
    const ir::Type& type = module_.type_of(id);
    if (module_[id].op == Op::TileReduce) whole_rows.insert(type.count);
    if (module_[id].op != Op::TileMulAdd || !suits_warps(id)) return;
    widest[type.count] = std::max(widest[type.count], type.columns);
    if (module_[uses_.operand(id, 0).tile].op != Op::TileLoad) whole_rows.insert(type.count);
  });
  const uint32_t warps = code_.invocations() / kWarpSize;
  for (const auto [rows, columns] : widest) {
    uint32_t down = std::gcd(rows / 16, warps);
    const auto cost = [&](uint32_t choice) { return (rows / choice) + (columns * choice / warps); };
    if (!whole_rows.contains(rows) && (!on_hopper_ || down % 4 != 0)) {
      while (down % 2 == 0 && cost(down / 2) <= cost(down)) down /= 2;
    }
    warps_down_[rows] = down;
  }
}

passes::tiles::Layout TileLowering::layout_of(const ir::Type& tile) const {
  const auto found = warps_down_.find(tile.count);
  if (found == warps_down_.end()) return Lowering::layout_of(tile);
  const uint32_t down = found->second;
  const uint32_t across = code_.invocations() / kWarpSize / down;
  const uint32_t blocks = (tile.columns + (8 * across) - 1) / (8 * across);
  Layout layout{
      .rows = {.extent = tile.count,
               .by_slot = {{.count = 2, .stride = 8},
                           {.divisor = 2, .count = tile.count / 16 / down, .stride = 16 * down}},
               .by_invocation = {{.divisor = 4, .count = 8}, {.divisor = kWarpSize, .count = down, .stride = 16}}},
      .columns = {.extent = tile.columns,
                  .run = std::gcd(tile.columns, 2U),
                  .by_slot = {{.count = 2}, {.divisor = 2, .count = blocks, .stride = 8}},
                  .by_invocation = {{.count = 4, .stride = 2},
                                    {.divisor = kWarpSize * down, .count = across, .stride = 8 * blocks}}}};
  if (tile.columns == 1) layout.columns.by_slot.clear();
  return layout;
}

void TileLowering::lower(ValueId id) {
  const ir::Value& value = module_[id];
  const auto ring =
      std::ranges::find_if(rings_, [&](const Ring& each) { return each.loop == id || each.loads[0] == id; });
  if (ring != rings_.end()) {
    ring->loop == id ? lower_ring(*ring) : take_stage(*ring);
  } else if (is_fetched(id)) {
    if (!shared_.contains(id)) fetch(id);
  } else if (value.op == Op::TileMulAdd || value.blocks[0]) {
    finish_fetches();
    Lowering::lower(id);
  } else if (value.op == Op::TileConvert && rounds_in_pairs(id)) {
    round_in_pairs(id);
  } else if (value.op == Op::TileLoad && !uses_.only_feeds_products(id) && moves_through_memory(id)) {
    load_through_memory(id);
  } else if (value.op == Op::TileStore && moves_through_memory(value.operand(ir::TileOperand::Tile))) {
    store_through_memory(value);
  } else {
    Lowering::lower(id);
  }
  release_residents();
}

std::vector<ValueId> TileLowering::products_of(ValueId tile) const {
  std::vector<ValueId> products;
  for (const ValueId user : uses_.users(tile)) {
    products.append_range(module_[user].op == Op::TileTranspose ? products_of(user) : std::vector{user});
  }
  return products;
}

/// Whether it is a load that goes straight to shared memory.
bool TileLowering::is_fetched(ValueId id) const {
  return module_[id].op == Op::TileLoad && uses_.only_feeds_products(id) &&
         std::ranges::all_of(products_of(id), [&](ValueId product) { return suits_warps(product); });
}

SharedTile TileLowering::reserve(const ir::Type& tile) {
  const uint32_t words = SharedTile::bytes_of(tile) / 4;
  const uint32_t first = scratch(words);
  reserved_words_ += words;
  return {.rows = tile.count, .columns = tile.columns, .offset = code_.number(4 * first)};
}

void TileLowering::fetch(ValueId load) {
  residents_.push_back({.load = load, .block = builder_.block, .reserved_before = reserved_words_});
  products_left_[load] = products_of(load).size();
  const SharedTile tile = reserve(module_.type_of(load));
  shared_.emplace(load, tile);
  start_fetch(load, tile);
  // Nothing may overwrite what the copies have yet to read.
  if (!uses_.stays_in_place(load)) finish_fetches();
}

void TileLowering::start_fetch(ValueId load, const SharedTile& to) {
  code_.barrier();
  mover_.fetch(view_of(module_[load]), to);
  instructions_.commit_copies();
  fetching_ = true;
}

void TileLowering::finish_fetches() {
  if (!std::exchange(fetching_, false)) return;
  instructions_.await_copies(0);
  publish_writes();
}

void TileLowering::publish_writes() {
  if (on_hopper_) instructions_.fence_async(true);
  code_.barrier();
}

void TileLowering::release_residents() {
  while (!residents_.empty() && residents_.back().block == builder_.block &&
         products_left_[residents_.back().load] == 0) {
    reserved_words_ = residents_.back().reserved_before;
    residents_.pop_back();
  }
}

void TileLowering::spill(ValueId tile, const SharedTile& to) {
  const Layout layout = layout_of(module_.type_of(tile));
  const uint32_t run = std::min(layout.columns.run, 2U);
  code_.barrier();
  for_each_run(layout, run, [&](const Expr& index, const Expr& row, const Expr& column) {
    const Expr low = code_.get(held(tile), index);
    if (run == 1) {
      instructions_.store_bytes(code_.at(memory_, 0), to.offset_of(row, column), 2, pack_halves(code_, low, low));
    } else {
      code_.set(memory_, to.offset_of(row, column) / 4, pack_halves(code_, low, code_.get(held(tile), index + 1)));
    }
  });
}

bool TileLowering::rounds_in_pairs(ValueId convert) const {
  const ir::Type& type = module_.type_of(convert);
  return module_.type_of(module_[convert].operands[0]).scalar == Scalar::F32 && bytes_of(type.scalar) == 2 &&
         layout_of(type).slots() % 2 == 0;
}

void TileLowering::round_in_pairs(ValueId convert) {
  const ir::Type& type = module_.type_of(convert);
  const ValueId source = held(module_[convert].operands[0]);
  const ValueId result = hold(convert);
  code_.unrolled("i", layout_of(type).slots() / 2, [&](const Expr& i) {
    const Expr low = code_.get(source, i * 2);
    set_pair(result, code_.now(i * 2), instructions_.round_pair(type.scalar, low, code_.get(source, i * 2 + 1)));
  });
}

void TileLowering::set_pair(ValueId array, const Expr& index, const Expr& word) {
  const Expr pair = unpack_halves(code_, module_.types.first_scalar(module_.type_of(array).element), word);
  for (const uint32_t side : {0U, 1U}) code_.set(array, index + side, pair[side]);
}

/// In the units' layout, a warp's access would take 16 bytes of each of 8 rows: half of each sector that it touches.
bool TileLowering::moves_through_memory(ValueId tile) const {
  const ir::Type& type = module_.type_of(tile);
  return warps_down_.contains(type.count) && SharedTile::can_hold(type) &&
         SharedTile::bytes_of(type) / 4 <= free_words();
}

void TileLowering::load_through_memory(ValueId load) {
  const uint32_t before = reserved_words_;
  const SharedTile staged = reserve(module_.type_of(load));
  start_fetch(load, staged);
  finish_fetches();
  const ValueId result = hold(load);
  for_each_run(layout_of(module_.type_of(load)), 2, [&](const Expr& index, const Expr& row, const Expr& column) {
    set_pair(result, index, code_.get(memory_, staged.offset_of(row, column) / 4));
  });
  reserved_words_ = before;
}

void TileLowering::store_through_memory(const ir::Value& store) {
  const ValueId tile = store.operand(ir::TileOperand::Tile);
  const uint32_t before = reserved_words_;
  const SharedTile staged = reserve(module_.type_of(tile));
  spill(tile, staged);
  code_.barrier();
  mover_.write_out(staged, view_of(store));
  reserved_words_ = before;
}

void lower_tiles(ir::Module& module, const EmitOptions& options, MatrixCode& output) {
  passes::inline_tile_functions(module);
  for (uint32_t stages = module.tile_stages == 0 ? kDefaultStages : module.tile_stages;
       can_use_units(module, options) && stages > 0; --stages) {
    ir::Module lowered = module;
    MatrixCode code = output;
    if (!TileLowering(lowered, options, stages, code).run_on_units()) break;
    const uint32_t bytes = derive_requirements(lowered).workgroup_bytes;
    if (bytes > options.workgroup_bytes) continue;
    const uint32_t room = (options.workgroup_bytes + kDriverBytes) / (bytes + kDriverBytes);
    code.resident_groups = std::clamp(std::min(code.resident_groups, room), 1U, kMostResidentGroups);
    module = std::move(lowered);
    output = std::move(code);
    return;
  }
  passes::tiles::Lowering(module, has_whole_warps(module, options) ? in_warps(options) : tile_options(options)).run();
}

}  // namespace spate::targets::cuda
