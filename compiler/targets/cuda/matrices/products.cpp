#include <array>

#include "spate/compiler/targets/cuda/active_lanes.hpp"
#include "spate/compiler/targets/cuda/matrices/tile_lowering.hpp"

namespace spate::targets::cuda {
namespace {

using ir::Op;
using ir::ValueId;

/// The terms of one instruction's sums.
constexpr uint32_t kTerms = 16;
constexpr uint32_t kWidestWgmma = 256;

/// The 4 words of a for one instruction, from those that pack_fragments made.
std::vector<Expr> fragment_of(Code& code, ValueId words, uint32_t steps, const Expr& block, const Expr& step) {
  const Expr upper = code.now((block * (2 * steps) + step) * 2);
  const Expr lower = code.now(upper + 2 * steps);
  return {code.get(words, upper), code.get(words, lower), code.get(words, upper + 1), code.get(words, lower + 1)};
}

}  // namespace

bool TileLowering::suits_warps(ValueId product) const {
  const ir::Type& sums = module_.type_of(product);
  return sums.count % 16 == 0 && sums.columns % 8 == 0 &&
         module_.type_of(module_[product].operands[0]).columns % kTerms == 0 &&
         SharedTile::can_hold(module_.type_of(uses_.operand(product, 0).tile)) &&
         SharedTile::can_hold(module_.type_of(uses_.operand(product, 1).tile));
}

bool TileLowering::suits_warpgroups(ValueId product) const {
  const ir::Type& sums = module_.type_of(product);
  if (!on_hopper_ || !suits_warps(product) || warps_down_.at(sums.count) % 4 != 0) return false;
  const uint32_t across = code_.invocations() / kWarpSize / warps_down_.at(sums.count);
  const uint32_t columns = sums.columns / across;
  if (sums.columns % (8 * across) != 0 || columns > kWidestWgmma) return false;
  // A warpgroup's columns of b are whole panels, or lie within one.
  const Operand b = uses_.operand(product, 1);
  const uint32_t panel = SharedTile::panel_columns_of(module_.type_of(b.tile));
  return b.transposed || columns % panel == 0 || panel % columns == 0;
}

/// Whether each warp holds the whole of its rows of a.
bool TileLowering::holds_a(ValueId product) const {
  const Operand a = uses_.operand(product, 0);
  return is_held(a.tile) && !a.transposed &&
         warps_down_.at(module_.type_of(product).count) * kWarpSize == code_.invocations();
}

void TileLowering::multiply(ValueId product, ValueId sum) {
  if (!suits_warps(product)) {
    Lowering::multiply(product, sum);
    return;
  }
  const uint32_t before = reserved_words_;
  const Side a = side_of(product, 0);
  const Side b = side_of(product, 1);
  if (reserved_words_ != before && !fetching_) publish_writes();
  finish_fetches();
  if (suits_warpgroups(product)) {
    multiply_in_warpgroups(product, a, b, sum);
  } else {
    multiply_in_warps(product, a, b, sum);
  }
  reserved_words_ = before;
}

TileLowering::Side TileLowering::side_of(ValueId product, size_t which) {
  const Operand operand = uses_.operand(product, which);
  Side side{.tile = operand.tile, .terms_in_columns = operand.transposed == (which == 1)};
  if (const auto found = shared_.find(side.tile); found != shared_.end()) {
    side.shared = found->second;
    if (products_left_.contains(side.tile)) --products_left_[side.tile];
  } else if (which == 1 || !holds_a(product)) {
    const SharedTile tile = reserve(module_.type_of(side.tile));
    side.shared = tile;
    if (is_held(side.tile)) {
      spill(side.tile, tile);
    } else {
      start_fetch(side.tile, tile);
    }
  }
  return side;
}

ValueId TileLowering::pack_fragments(ValueId tile) {
  const uint32_t count = layout_of(module_.type_of(tile)).slots() / 2;
  const ValueId words = code_.array("fragments", Scalar::U32, count);
  code_.unrolled("i", count, [&](const Expr& i) {
    const Expr low = code_.get(held(tile), i * 2);
    code_.set(words, i, pack_halves(code_, low, code_.get(held(tile), i * 2 + 1)));
  });
  return words;
}

void TileLowering::multiply_in_warps(ValueId product, const Side& a, const Side& b, ValueId sum) {
  const ir::Type& sums = module_.type_of(product);
  const ir::Type& inputs = module_.type_of(module_[product].operands[0]);
  const Layout layout = layout_of(sums);
  const uint32_t down = warps_down_.at(sums.count);
  const uint32_t row_blocks = layout.rows.slots() / 2;
  const uint32_t column_blocks = layout.columns.slots() / 2;
  const uint32_t together = column_blocks % 2 == 0 ? 2 : 1;
  const uint32_t steps = inputs.columns / kTerms;

  // Lanes give ldmatrix the rows of 4 matrices, 8 lanes to each.
  const Expr lane = code_.now(code_.invocation() % kWarpSize);
  const Expr line = code_.now(lane % 8);
  const Expr odd = code_.now(lane / 8 % 2 * 8);
  const Expr high = code_.now(lane / 16 * 8);
  const auto load = [&](const SharedTile& tile, bool terms_in_columns, uint32_t count, const Expr& at,
                        const Expr& term) {
    const Expr offset = terms_in_columns ? tile.offset_of(at + line, term) : tile.offset_of(term + line, at);
    return instructions_.load_matrices(count, !terms_in_columns, mover_.memory_address + offset);
  };

  const ValueId held_words = a.shared ? ValueId{} : pack_fragments(a.tile);
  code_.unrolled("step", steps, [&](const Expr& step) {
    const ValueId a_words = code_.array("a_words", Scalar::U32, 4 * row_blocks);
    code_.unrolled("r", row_blocks, [&](const Expr& r) {
      const std::vector<Expr> words =
          a.shared ? load(*a.shared, a.terms_in_columns, 4, (r * down + warp_ % down) * 16 + odd, step * kTerms + high)
                   : fragment_of(code_, held_words, steps, r, step);
      for (uint32_t i = 0; i < 4; ++i) code_.set(a_words, r * 4 + i, words[i]);
    });
    code_.unrolled("c", column_blocks / together, [&](const Expr& c) {
      Expr column = (warp_ / down * column_blocks + c * together) * 8;
      if (together == 2) column = column + high;
      if (8 * column_blocks * (code_.invocations() / kWarpSize / down) > sums.columns) {
        column = min(column, sums.columns - 8);
      }
      const std::vector<Expr> b_words =
          load(b.shared.value(), b.terms_in_columns, 2 * together, column, step * kTerms + odd);
      code_.unrolled("r", row_blocks, [&](const Expr& r) {
        for (uint32_t block = 0; block < together; ++block) {
          std::vector<Expr> words;
          words.reserve(6);
          for (uint32_t i = 0; i < 4; ++i) words.push_back(code_.get(a_words, r * 4 + i));
          words.insert(words.end(), {b_words[size_t{2} * block], b_words[(size_t{2} * block) + 1]});
          const Expr upper = code_.now((r * (2 * column_blocks) + c * together + block) * 2);
          const ValueId upper_sums = code_.at(sum, upper);
          instructions_.warp_product(inputs.scalar, upper_sums, code_.at(sum, upper + 2 * column_blocks), words);
        }
      });
    });
  });
}

void TileLowering::multiply_in_warpgroups(ValueId product, const Side& a, const Side& b, ValueId sum) {
  const ir::Type& sums = module_.type_of(product);
  const ir::Type& inputs = module_.type_of(module_[product].operands[0]);
  const Layout layout = layout_of(sums);
  const uint32_t down = warps_down_.at(sums.count);
  const uint32_t slots = layout.columns.slots();
  const uint32_t steps = inputs.columns / kTerms;
  const bool from_zero = module_[module_[product].operands[2]].op == Op::Construct;
  WarpgroupProduct instruction{.scalar = inputs.scalar,
                               .columns = 4 * slots,
                               .a_in_registers = !a.shared,
                               .a_transposed = !a.terms_in_columns,
                               .b_transposed = !b.terms_in_columns};
  const auto describe = [&](const SharedTile& tile, bool terms_in_columns, const Expr& at, const Expr& term) {
    const auto [low, high] = terms_in_columns ? tile.descriptor(code_, mover_.memory_address, at, term)
                                              : tile.descriptor(code_, mover_.memory_address, term, at);
    return std::vector{low, high};
  };

  const ValueId held_words = a.shared ? ValueId{} : pack_fragments(a.tile);
  if (held_words) instructions_.pin(held_words);
  if (!from_zero) instructions_.pin(sum);
  instructions_.begin_products();
  const bool shares_columns = down * kWarpSize < code_.invocations();
  const Expr first_column = code_.now(shares_columns ? warp_ / down * instruction.columns : code_.number(0));
  const auto issue = [&](const Expr& step) {
    code_.unrolled("r", layout.rows.slots() / 2, [&](const Expr& r) {
      const Expr first_row = r * (16 * down) + warp_ % down / 4 * 64;
      std::vector<Expr> operands = a.shared ? describe(*a.shared, a.terms_in_columns, first_row, step * kTerms)
                                            : fragment_of(code_, held_words, steps, r, step);
      operands.append_range(describe(b.shared.value(), b.terms_in_columns, first_column, step * kTerms));
      const ValueId upper = code_.at(sum, r * (2 * slots));
      instructions_.warpgroup_product(instruction, upper, code_.at(sum, r * (2 * slots) + slots), operands);
    });
  };
  const uint32_t first_step = from_zero ? 1 : 0;
  instruction.overwrites = true;
  if (from_zero) issue(code_.number(0));
  instruction.overwrites = false;
  if (steps > first_step)
    code_.unrolled("step", steps - first_step, [&](const Expr& step) { issue(step + first_step); });
  instructions_.commit_products();
  after_commit(product, sum);
}

}  // namespace spate::targets::cuda
