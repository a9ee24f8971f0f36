// The steps of the plain lowering in which invocations hand elements to each other.

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "spate/compiler/passes/tiles/lowering.hpp"

namespace spate::passes::tiles {
namespace {

using enum Scalar;
using ir::Op;
using ir::Reduction;
using ir::ValueId;

/// More would cost a GPU the room for other workgroups, and save few barriers.
constexpr uint32_t kMostScratchWords = 8192 + 512;

/// The scalar of 32 bits in which an element is summed and handed on.
Scalar widened(Scalar scalar) {
  if (is_float(scalar)) return F32;
  return scalar == I32 ? I32 : U32;
}

Expr to_word(Scalar scalar, const Expr& element) { return as(U32, to(widened(scalar), element)); }
Expr from_word(Scalar scalar, const Expr& word) { return to(scalar, as(widened(scalar), word)); }

Expr combine(Reduction reduction, const Expr& a, const Expr& b) {
  if (reduction == Reduction::Sum) return a + b;
  return reduction == Reduction::Max ? max(a, b) : min(a, b);
}

/// The largest divisor of `count` that is no more than `most`; at least 1.
uint32_t largest_divisor(uint32_t count, uint32_t most) {
  uint32_t divisor = std::clamp(most, 1U, count);
  while (count % divisor != 0) --divisor;
  return divisor;
}

/// Keeps runs aligned, and the rows of a panel in different banks.
uint32_t pitch_for(uint32_t extent) { return ((extent + 3) / 4 * 4) | 4; }

}  // namespace

void Lowering::reduce(ValueId id) {
  const ValueId tile = module_[id].operands[0];
  const Scalar scalar = module_.type_of(tile).scalar;
  const auto reduction = static_cast<Reduction>(module_[id].immediate);
  const Layout layout = layout_of(module_.type_of(tile));
  const Axis& columns = layout.columns;
  const uint32_t rows = layout.rows.slots();

  // What an invocation that holds no column brings. Min and max skip a NaN, except in fast mode.
  const ir::TypeId wide = module_.types.scalar(widened(scalar));
  const auto neutral = [&] {
    if (reduction == Reduction::Sum) return builder_.number(wide, -0.0);
    if (is_float(scalar)) {
      using Limits = std::numeric_limits<float>;
      if (module_.float_mode != FloatMode::Fast) return builder_.f32(Limits::quiet_NaN());
      return builder_.f32(reduction == Reduction::Max ? -Limits::infinity() : Limits::infinity());
    }
    const uint32_t lowest = scalar == I32 ? 1U << 31 : 0;
    return builder_.constant(wide, reduction == Reduction::Max ? lowest : ~lowest);
  };
  const ValueId partials = code_.array("partials", widened(scalar), rows);
  code_.unrolled("r", rows, [&](const Expr& row) {
    const auto element = [&](const Expr& slot) {
      const Expr value = to(widened(scalar), code_.get(held(tile), row * columns.slots() + slot));
      return select(columns.holds(code_, columns.position(code_, slot)), value, neutral());
    };
    code_.set(partials, row, element(code_.number(0)));
    if (columns.slots() == 1) return;
    code_.unrolled("c", columns.slots() - 1, [&](const Expr& before) {
      const Expr next = element(code_.now(before + 1));
      code_.set(partials, row, combine(reduction, code_.get(partials, row), next));
    });
  });
  for (const Digit& sharers : columns.by_invocation) combine_across(sharers, partials, rows, reduction);
  const ValueId result = hold(id);
  code_.unrolled("r", rows, [&](const Expr& row) { code_.set(result, row, to(scalar, code_.get(partials, row))); });
}

void Lowering::combine_across(const Digit& sharers, ValueId partials, uint32_t count, Reduction reduction) {
  if (sharers.count == 1) return;
  const uint32_t invocations = code_.invocations();
  const uint32_t reach = sharers.divisor * sharers.count;
  if (std::has_single_bit(reach) && reach <= options_.subgroup_size && invocations % options_.subgroup_size == 0) {
    code_.unrolled("r", count, [&](const Expr& row) {
      Expr value = code_.get(partials, row);
      for (uint32_t bit = sharers.divisor; bit < reach; bit *= 2) {
        value = combine(reduction, value, polyfill::apply(Op::SubgroupShuffleXor, {value, bit}));
      }
      code_.set(partials, row, value);
    });
    return;
  }

  const Scalar scalar = module_.types.first_scalar(module_.type_of(partials).element);
  const uint32_t together = largest_divisor(count, std::min(free_words(), kMostScratchWords) / invocations);
  const uint32_t first = scratch(together * invocations);
  const Expr own = code_.invocation();
  const Expr leader = code_.let("leader", own - own / sharers.divisor % sharers.count * sharers.divisor);
  code_.unrolled("round", count / together, [&](const Expr& round) {
    code_.barrier();
    code_.unrolled("r", together, [&](const Expr& row) {
      code_.set(memory_, row * invocations + own + first, as(U32, code_.get(partials, round * together + row)));
    });
    code_.barrier();
    code_.unrolled("r", together, [&](const Expr& row) {
      const Expr start = code_.now(row * invocations + leader + first);
      const ValueId total = code_.variable("total", as(scalar, code_.get(memory_, start)));
      code_.repeat("other", sharers.count - 1, [&](const Expr& before) {
        const Expr next = as(scalar, code_.get(memory_, start + (before + 1) * sharers.divisor));
        code_.store(total, combine(reduction, code_.load(total), next));
      });
      code_.set(partials, round * together + row, code_.load(total));
    });
  });
}

void Lowering::transpose(ValueId id) {
  const ValueId tile = module_[id].operands[0];
  const ir::Type& type = module_.type_of(tile);
  const Layout layout = layout_of(module_.type_of(id));
  const ValueId result = hold(id);
  const uint32_t pitch = type.columns | 1;
  const uint32_t band = largest_divisor(type.count, std::min(free_words(), kMostScratchWords) / pitch);
  const uint32_t first = scratch(band * pitch);
  code_.repeat("band", type.count / band, [&](const Expr& turn) {
    const auto if_in_band = [&](const Expr& row, const Expr& column, const std::function<void(const Expr&)>& then) {
      code_.when(row / band == turn, [&] { then(row % band * pitch + column + first); });
    };
    code_.barrier();
    for_each_run(layout_of(type), 1, [&](const Expr& index, const Expr& row, const Expr& column) {
      if_in_band(row, column, [&](const Expr& word) {
        code_.set(memory_, word, to_word(type.scalar, code_.get(held(tile), index)));
      });
    });
    code_.barrier();
    for_each_slot(layout, 1, [&](const Slot& slot) {
      const Expr row = layout.columns.safe_position(code_, slot.column);
      if_in_band(row, layout.rows.safe_position(code_, slot.row), [&](const Expr& word) {
        code_.set(result, slot.index, from_word(type.scalar, code_.get(memory_, word)));
      });
    });
  });
}

void Lowering::stage(const Panel& panel, const Expr& first_term) {
  const ValueId tile = panel.operand.tile;
  const ir::Type& type = module_.type_of(tile);
  const auto word_at = [&](const Expr& term, const Expr& position) {
    return term * panel.pitch + position + panel.first;
  };
  if (is_held(tile)) {
    for_each_run(layout_of(type), 1, [&](const Expr& index, const Expr& row, const Expr& column) {
      const Expr term = code_.now((panel.terms_in_columns ? column : row) - first_term);
      code_.when(term < panel.terms, [&] {
        code_.set(memory_, word_at(term, panel.terms_in_columns ? row : column),
                  to_word(type.scalar, code_.get(held(tile), index)));
      });
    });
    return;
  }

  const View view = view_of(module_[tile]);
  const uint32_t rows = panel.terms_in_columns ? type.count : panel.terms;
  const uint32_t columns = panel.terms_in_columns ? panel.terms : type.columns;
  const uint32_t run = view.longest_run(columns);
  code_.dealt(rows * columns / run, false, [&](const Expr& item) {
    const Expr row = code_.now(item / (columns / run));
    const Expr column = code_.now(item % (columns / run) * run);
    std::vector<Expr> words =
        panel.terms_in_columns ? view.read(row, first_term + column, run) : view.read(first_term + row, column, run);
    for (Expr& word : words) word = to_word(type.scalar, word);
    const uint32_t step = panel.terms_in_columns ? 1 : std::min(run, 4U);
    for (uint32_t i = 0; i < run; i += step) {
      code_.set_run(memory_, panel.terms_in_columns ? word_at(column + i, row) : word_at(row, column + i),
                    {words.begin() + i, words.begin() + i + step});
    }
  });
}

ValueId Lowering::read_term(std::string name, const Panel& panel, const Axis& axis, const Expr& term) {
  const ValueId values = code_.array(std::move(name), F32, axis.slots());
  for (uint32_t slot = 0; slot < axis.slots(); slot += axis.run) {
    const Expr position = axis.safe_position(code_, code_.number(slot));
    const std::vector<Expr> words = code_.get_run(memory_, term * panel.pitch + position + panel.first, axis.run);
    for (uint32_t i = 0; i < axis.run; ++i) code_.set(values, slot + i, as(F32, words[i]));
  }
  return values;
}

void Lowering::multiply(ValueId product, ValueId sum) {
  const Layout layout = layout_of(module_.type_of(product));
  const uint32_t depth = module_.type_of(module_[product].operands[0]).columns;
  const uint32_t a_pitch = pitch_for(layout.rows.extent);
  const uint32_t b_pitch = pitch_for(layout.columns.extent);
  const uint32_t terms = largest_divisor(depth, std::min(free_words(), kMostScratchWords) / (a_pitch + b_pitch));
  const uint32_t first = scratch(terms * (a_pitch + b_pitch));
  const Operand a = uses_.operand(product, 0);
  const Operand b = uses_.operand(product, 1);
  const Panel left{.operand = a, .terms_in_columns = !a.transposed, .terms = terms, .first = first, .pitch = a_pitch};
  const Panel right{.operand = b,
                    .terms_in_columns = b.transposed,
                    .terms = terms,
                    .first = first + (terms * a_pitch),
                    .pitch = b_pitch};
  code_.repeat("panel", depth / terms, [&](const Expr& turn) {
    const Expr first_term = code_.now(turn * terms);
    code_.barrier();
    stage(left, first_term);
    stage(right, first_term);
    code_.barrier();
    code_.repeat("term", terms, [&](const Expr& term) {
      const ValueId of_rows = read_term("of_rows", left, layout.rows, term);
      const ValueId of_columns = read_term("of_columns", right, layout.columns, term);
      for_each_slot(layout, 1, [&](const Slot& slot) {
        const Expr before = code_.get(sum, slot.index);
        const Expr of_row = code_.get(of_rows, slot.row);
        code_.set(sum, slot.index, before + of_row * code_.get(of_columns, slot.column));
      });
    });
  });
}

}  // namespace spate::passes::tiles
