#include "spate/compiler/passes/tiles/lowering.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"

namespace spate::passes {
namespace tiles {

using ir::Op;
using ir::ValueId;

constexpr uint32_t kRotatedSlots = 16;

Lowering::Lowering(ir::Module& module, TileOptions options)
    : module_(module), options_(std::move(options)), uses_(module), builder_(module), code_(builder_, functions_) {
  uint64_t own_words = 0;
  for (const ir::GlobalId id : used_globals(module, ir::Space::Workgroup)) {
    own_words += (module.types.size_of(module[id].type) + 15) / 16 * 4;
  }
  budget_words_ = options_.workgroup_bytes / 16 * 4;
  budget_words_ -= static_cast<uint32_t>(std::min<uint64_t>(budget_words_, own_words));
  memory_ = module[builder_.add_global(
                       {.name = "tile_memory", .space = ir::Space::Workgroup, .type = code_.array_of(Scalar::U32, 1)})]
                .pointer;
  ir::walk(module, module[module.entry].body, [&](ValueId id) {
    const ir::Type& type = module.type_of(id);
    if (type.kind != ir::TypeKind::Tile || uses_.only_feeds_products(id)) return;
    widest_[type.count] = std::max(widest_[type.count], type.columns);
  });
}

void Lowering::run() {
  lower_block(module_[module_.entry].body);
  retype(module_, module_[memory_].global(), code_.array_of(Scalar::U32, std::max((used_words_ + 3) / 4 * 4, 4U)));
}

uint32_t Lowering::scratch(uint32_t words) {
  used_words_ = std::max(used_words_, reserved_words_ + words);
  return reserved_words_;
}

uint32_t Lowering::free_words() const { return budget_words_ - std::min(budget_words_, reserved_words_); }

Layout Lowering::layout_of(const ir::Type& tile) const {
  const auto widest = widest_.find(tile.count);
  return blocked_layout(tile.count, tile.columns, widest == widest_.end() ? tile.count : widest->second,
                        code_.invocations());
}

ir::TypeId Lowering::storage_of(const ir::Type& tile) { return code_.array_of(tile.scalar, layout_of(tile).slots()); }

void Lowering::lower_block(ir::BlockId block) {
  builder_.within(block, [&] {
    for (const ValueId id : std::exchange(module_[block].values, {})) {
      builder_.span = module_[id].span;
      lower(id);
    }
  });
}

void Lowering::lower(ValueId id) {
  const ir::Value& value = module_[id];
  if (!touches_tiles(module_, id)) {
    module_[builder_.block].values.push_back(id);
    for (const ir::BlockId inner : value.blocks) {
      if (inner) lower_block(inner);
    }
    return;
  }
  switch (value.op) {
    case Op::Variable:
    case Op::Construct: {
      const ir::Type& type = module_[value.op == Op::Variable ? module_[value.type].element : value.type];
      const ValueId initial = value.operands.empty() ? ValueId{} : builder_.load(held(value.operands[0]));
      held_[id] = builder_.variable(value.name, storage_of(type), initial);
      break;
    }
    case Op::Load:
      if (uses_.stays_in_place(id)) {
        held_[id] = held(value.operands[0]);
      } else {
        copy(held(value.operands[0]), hold(id));
      }
      break;
    case Op::Store: copy(held(value.operands[1]), held(value.operands[0])); break;
    default: lower_operation(id);
  }
}

void Lowering::lower_operation(ValueId id) {
  const ir::Value& value = module_[id];
  switch (value.op) {
    case Op::TileLoad:
      if (!uses_.only_feeds_products(id) || !uses_.stays_in_place(id)) load(id);
      break;
    case Op::TileStore: store(value); break;
    case Op::TileTranspose:
      if (!uses_.only_feeds_products(id)) transpose(id);
      break;
    case Op::TileConvert:
    case Op::TileMap: map(id); break;
    case Op::TileReduce: reduce(id); break;
    case Op::TileMulAdd: {
      const ValueId sum = hold(id);
      copy(held(value.operands[2]), sum);
      multiply(id, sum);
      break;
    }
    default: bug("{} can't take or give a tile", info(value.op).name);
  }
}

ValueId Lowering::hold(ValueId tile) {
  const ir::Value& value = module_[tile];
  const ValueId variable = uses_.destination(tile);
  // These read other slots than the one that they write.
  const auto is_overwritten = [&](ValueId source) { return is_held(source) && held(source) == held(variable); };
  const bool in_place = variable && value.op != Op::TileTranspose &&
                        !(value.op == Op::TileMulAdd &&
                          (is_overwritten(uses_.operand(tile, 0).tile) || is_overwritten(uses_.operand(tile, 1).tile)));
  return held_[tile] =
             in_place ? held(variable)
                      : builder_.variable(value.name.empty() ? "tile" : value.name, storage_of(module_[value.type]));
}

void Lowering::copy(ValueId from, ValueId to) {
  if (from != to) builder_.store(to, builder_.load(from));
}

View Lowering::view_of(const ir::Value& access) {
  const ir::Global& buffer = module_[module_[access.operand(ir::TileOperand::Buffer)].global()];
  return {code_, access, is_among(buffer, options_.narrow_buffers)};
}

void Lowering::for_each_slot(const Layout& layout, uint32_t run, const std::function<void(const Slot&)>& visit) {
  code_.unrolled("r", layout.rows.slots(), [&](const Expr& row) {
    code_.unrolled("c", layout.columns.slots() / run, [&](const Expr& turn) {
      const Expr column = code_.now(turn * run);
      visit({.index = code_.now(row * layout.columns.slots() + column), .row = row, .column = column});
    });
  });
}

void Lowering::for_each_run(const Layout& layout, uint32_t run,
                            const std::function<void(const Expr&, const Expr&, const Expr&)>& visit) {
  for_each_slot(layout, run, [&](const Slot& slot) {
    const Expr row = layout.rows.position(code_, slot.row);
    const Expr column = layout.columns.position(code_, slot.column);
    code_.when(layout.rows.holds(code_, row) && layout.columns.holds(code_, column),
               [&] { visit(slot.index, row, column); });
  });
}

void Lowering::for_each_access(const View& view, const Layout& layout, bool once, const Access& visit) {
  const auto position = [&](const Axis& axis, const Expr& slot) {
    return once ? axis.position(code_, slot) : axis.safe_position(code_, slot);
  };
  const auto holds = [&](const Axis& axis, const Expr& at) {
    return once ? axis.holds(code_, at) : builder_.boolean(true);
  };
  const auto in_runs = [&](uint32_t run, bool has_all_columns) {
    code_.unrolled("r", layout.rows.slots(), [&](const Expr& row_slot) {
      const Expr row = position(layout.rows, row_slot);
      const View::Place start = view.place(row, code_.number(0));
      code_.when(holds(layout.rows, row) && start.has_row, [&] {
        code_.unrolled("c", layout.columns.slots() / run, [&](const Expr& turn) {
          const Expr column = position(layout.columns, turn * run);
          Expr wanted = holds(layout.columns, column);
          if (!has_all_columns) wanted = wanted && start.column + column < view[ir::TileOperand::Columns];
          code_.when(wanted, [&] {
            visit(code_.now(row_slot * layout.columns.slots() + turn * run), code_.now(start.index + column), run);
          });
        });
      });
    });
  };
  const uint32_t run = view.longest_run(layout.columns.run);
  if (run == 1) {
    in_runs(1, false);
  } else {
    code_.either(
        view.aligns(run) && view.has_columns(layout.columns.extent), [&] { in_runs(run, true); },
        [&] { in_runs(1, false); });
  }
}

void Lowering::load(ValueId id) {
  const View view = view_of(module_[id]);
  const ValueId result = hold(id);
  builder_.store(result, builder_.zero(module_.type_of(result).element));
  for_each_access(view, layout_of(module_.type_of(id)), false, [&](const Expr& slot, const Expr& index, uint32_t run) {
    const std::vector<Expr> values = code_.get_run(view.buffer(), index, run);
    for (uint32_t i = 0; i < run; ++i) code_.set(result, slot + i, values[i]);
  });
}

void Lowering::store(const ir::Value& access) {
  const ValueId tile = access.operand(ir::TileOperand::Tile);
  const View view = view_of(access);
  for_each_access(view, layout_of(module_.type_of(tile)), true, [&](const Expr& slot, const Expr& index, uint32_t run) {
    std::vector<Expr> values;
    values.reserve(run);
    for (uint32_t i = 0; i < run; ++i) values.push_back(code_.get(held(tile), slot + i));
    code_.set_run(view.buffer(), index, values);
  });
}

Expr Lowering::mapped(const ir::Value& map, const Slot& slot, const std::function<Expr(ValueId tile)>& element_of) {
  const ir::Type& type = module_[map.type];
  if (map.op == Op::TileConvert) return to(type.scalar, element_of(map.operands[0]));
  const Layout layout = layout_of(type);
  std::vector<ValueId> arguments{code_.build(layout.rows.safe_position(code_, slot.row)),
                                 code_.build(layout.columns.safe_position(code_, slot.column))};
  for (const ValueId operand : map.operands) {
    arguments.push_back(is_held(operand) ? code_.build(element_of(operand)) : operand);
  }
  return builder_.call(map.callee(), std::move(arguments));
}

void Lowering::map(ValueId id) {
  const ir::Value& value = module_[id];
  const ir::Type& type = module_[value.type];
  const ValueId result = hold(id);
  if (const ValueId source = source_to_rotate(id)) {
    copy(held(source), result);
    map_by_rotating(value, result);
    return;
  }
  for_each_slot(layout_of(type), 1, [&](const Slot& slot) {
    code_.set(result, slot.index, mapped(value, slot, [&](ValueId tile) {
                return code_.get(held(tile), module_.type_of(tile).columns == type.columns ? slot.index : slot.row);
              }));
  });
}

/// The one tile that a map takes, if its function is too long to repeat for each slot, and no product waits for it.
ValueId Lowering::source_to_rotate(ValueId id) const {
  const ir::Value& value = module_[id];
  const uint32_t slots = layout_of(module_[value.type]).slots();
  std::vector<ValueId> tiles = value.operands;
  std::erase_if(tiles, [&](ValueId operand) { return !is_held(operand); });
  if (value.op != Op::TileMap || tiles.size() != 1 || module_[tiles[0]].type != value.type ||
      slots % kRotatedSlots != 0 || slots < 4 * kRotatedSlots || module_.float_mode == FloatMode::Fast ||
      uses_.shares_loop_with_product(id)) {
    return {};
  }
  bool transcendental = false;
  for (const ir::FunctionId function : ir::reached_functions(module_, value.callee())) {
    ir::walk(module_, module_[function].body,
             [&](ValueId step) { transcendental |= info(module_[step].op).is(ir::kApproximate); });
  }
  return transcendental ? tiles[0] : ValueId{};
}

/// Registers can't be indexed at run time. So each turn maps the first few, and puts them behind the rest.
void Lowering::map_by_rotating(const ir::Value& map, ValueId array) {
  const Layout layout = layout_of(module_[map.type]);
  const uint32_t rest = layout.slots() - kRotatedSlots;
  code_.repeat("turn", layout.slots() / kRotatedSlots, [&](const Expr& turn) {
    const ValueId results = code_.array("results", module_[map.type].scalar, kRotatedSlots);
    code_.unrolled("i", kRotatedSlots, [&](const Expr& i) {
      const Expr index = code_.now(turn * kRotatedSlots + i);
      const Slot slot{.index = index, .row = index / layout.columns.slots(), .column = index % layout.columns.slots()};
      code_.set(results, i, mapped(map, slot, [&](ValueId) { return code_.get(array, i); }));
    });
    code_.unrolled("i", rest, [&](const Expr& i) { code_.set(array, i, code_.get(array, i + kRotatedSlots)); });
    code_.unrolled("i", kRotatedSlots, [&](const Expr& i) { code_.set(array, i + rest, code_.get(results, i)); });
  });
}

}  // namespace tiles

void lower_tiles(ir::Module& module, const TileOptions& options) {
  if (!uses_tiles(module)) return;
  inline_tile_functions(module);
  tiles::Lowering(module, options).run();
}

}  // namespace spate::passes
