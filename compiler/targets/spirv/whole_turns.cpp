#include "spate/compiler/targets/spirv/whole_turns.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/tiles/view.hpp"

namespace spate::targets::spirv {
namespace {

using ir::Op;
using ir::ValueId;
using passes::tiles::Code;
using passes::tiles::Expr;

constexpr uint32_t kProductTurns = 8;

/// An `if` that only breaks, and the value of its condition with which it does.
struct Exit {
  ValueId test;
  bool when = true;
};

bool leaves_turn(const ir::Module& module, ValueId id) {
  const ir::Value& value = module[id];
  if (value.op != Op::If) return info(value.op).is(ir::kJump);
  return std::ranges::any_of(value.blocks, [&](ir::BlockId side) {
    return std::ranges::any_of(module[side].values, [&](ValueId inner) { return leaves_turn(module, inner); });
  });
}

std::optional<Exit> only_exit(const ir::Module& module, std::span<const ValueId> turn) {
  const auto leaves = [&](ValueId id) { return leaves_turn(module, id); };
  if (std::ranges::count_if(turn, leaves) != 1) return std::nullopt;
  const ValueId test = *std::ranges::find_if(turn, leaves);
  if (module[test].op != Op::If) return std::nullopt;
  const std::vector<ValueId>& then = module[module[test].blocks[0]].values;
  const std::vector<ValueId>& otherwise = module[module[test].blocks[1]].values;
  if (then.size() + otherwise.size() != 1) return std::nullopt;
  return Exit{.test = test, .when = !then.empty()};
}

/// Whether no other invocation can change what the pointer leads to.
bool is_private(const ir::Type& pointer) {
  return pointer.space == ir::Space::Uniform || pointer.space == ir::Space::Function;
}

/// Whether running it once more, and early, gives the same result and does nothing else.
bool is_formula(const ir::Module& module, const ir::Value& value) {
  if (value.op != Op::Call) return (info(value.op).traits & (ir::kReads | ir::kWrites | ir::kTogether)) == 0;
  bool formula = true;
  ir::walk(module, module[value.callee()].body, [&](ValueId id) {
    const ir::Value& inner = module[id];
    if (inner.op == Op::Load || inner.op == Op::Store) {
      formula &= is_private(module.type_of(inner.operands[0]));
    } else if (inner.op != Op::Variable && inner.op != Op::If && inner.op != Op::Return) {
      formula &= is_formula(module, inner);
    }
  });
  return formula;
}

/// Works out, ahead of some turns of a loop, what their scalars will be.
class Forecast {
 public:
  Forecast(Code& code, std::span<const ValueId> turn, const Exit& exit)
      : code_(code), module_(code.module), turn_(turn), exit_(exit), holds_(code.builder.boolean(true)) {}

  /// Whether none of the turns so far leaves the loop, and `whole` holds their loads. None if that can't be told.
  std::optional<Expr> holds() const { return certain_ ? std::optional(holds_) : std::nullopt; }

  /// Gives the loads of this turn that `holds` now answers for.
  std::set<ValueId> add_turn() {
    std::set<ValueId> whole;
    for (const ValueId id : turn_) {
      ir::Value value = module_[id];
      for (ValueId& operand : value.operands) operand = known(operand);
      const bool foreseen = std::ranges::all_of(value.operands, [](ValueId operand) { return bool(operand); });
      values_[id] = foreseen ? compute(value) : ValueId{};
      if (id == exit_.test) {
        certain_ &= foreseen;
        if (foreseen) holds_ = holds_ && (exit_.when ? !Expr(value.operands[0]) : value.operands[0]);
      } else if (value.op == Op::TileLoad && foreseen) {
        holds_ = holds_ && is_whole(code_, value);
        whole.insert(id);
      } else if (value.op == Op::Store) {
        const ValueId place = module_[id].operands[0];
        variables_[ir::root_of(module_, place)] = module_[place].op == Op::Variable ? value.operands[1] : ValueId{};
      }
      for (const ir::BlockId inner : value.blocks) {
        if (inner) forget_stores_in(inner);
      }
    }
    return whole;
  }

 private:
  /// None for a value of the turn that can't be foreseen.
  ValueId known(ValueId id) const {
    const auto found = values_.find(id);
    return found == values_.end() ? id : found->second;
  }

  ValueId compute(const ir::Value& value) {
    const ir::Type& type = module_[value.type];
    if (!type.is_scalar_or_vector() && type.kind != ir::TypeKind::Struct) return {};
    if (value.op == Op::Load) {
      const ValueId place = value.operands[0];
      if (const auto stored = variables_.find(ir::root_of(module_, place)); stored != variables_.end()) {
        return stored->first == place ? stored->second : ValueId{};
      }
      return is_private(module_.type_of(place)) ? code_.builder.load(place) : ValueId{};
    }
    return is_formula(module_, value) ? code_.builder.append(value) : ValueId{};
  }

  void forget_stores_in(ir::BlockId block) {
    ir::walk(module_, block, [&](ValueId id) {
      if (module_[id].op == Op::Store) variables_[ir::root_of(module_, module_[id].operands[0])] = {};
    });
  }

  Code& code_;
  const ir::Module& module_;
  std::span<const ValueId> turn_;
  Exit exit_;
  Expr holds_;
  bool certain_ = true;
  std::map<ValueId, ValueId> values_;
  std::map<ValueId, ValueId> variables_;  ///< Those that the turns have stored to.
};

bool loads_tiles(const ir::Module& module, const ir::Value& loop) {
  bool loads = false;
  ir::walk(module, loop.blocks[0], [&](ValueId id) { loads |= module[id].op == Op::TileLoad; });
  return loads;
}

/// A turn that does more than multiply is long enough alone.
uint32_t turns_at_once(const ir::Module& module, std::span<const ValueId> turn) {
  const auto works_on_elements = [&](ValueId id) {
    return module[id].op == Op::TileMap || module[id].op == Op::TileReduce;
  };
  return std::ranges::any_of(turn, works_on_elements) ? 1 : kProductTurns;
}

void add_inner_loop(ir::Module& module, const ir::Value& loop) {
  std::vector<ValueId> turn = module[loop.blocks[0]].values;
  turn.append_range(module[loop.blocks[1]].values);
  const std::optional<Exit> exit = only_exit(module, turn);
  if (!exit) return;

  ir::Builder builder(module);
  builder.span = loop.span;
  const ir::BlockId body = builder.block = builder.add_block();
  Code::Functions functions;
  Code code(builder, functions);
  Forecast forecast(code, turn, *exit);
  std::vector<std::set<ValueId>> whole(turns_at_once(module, turn));
  for (std::set<ValueId>& loads : whole) loads = forecast.add_turn();
  if (!forecast.holds() || whole.back().empty()) return;

  code.break_if(!*forecast.holds());
  for (const std::set<ValueId>& loads : whole) {
    passes::tiles::Copier copier(builder);
    for (const ValueId id : turn) {
      if (id == exit->test) continue;
      const ValueId copy = copier.copy(id);
      module[copy].native |= loads.contains(id);
    }
  }
  const std::vector<ValueId> rest = std::exchange(module[loop.blocks[0]].values, {});
  builder.block = loop.blocks[0];
  builder.append({.op = Op::Loop, .type = module.types.none(), .blocks = {body, builder.add_block()}});
  module[loop.blocks[0]].values.append_range(rest);
}

}  // namespace

Expr is_whole(Code& code, const ir::Value& access) {
  using enum ir::TileOperand;
  const ir::Type& tile =
      access.op == Op::TileLoad ? code.module[access.type] : code.module.type_of(access.operand(Tile));
  const passes::tiles::View view(code, access, false);
  const auto spans = [&](ir::TileOperand position, ir::TileOperand size, uint32_t count) {
    return view[size] >= count && view[position] <= view[size] - count;
  };
  return view.aligns(16 / bytes_of(tile.scalar)) && view[Layer] < view[Layers] && spans(Row, Rows, tile.count) &&
         spans(Column, Columns, tile.columns);
}

void run_whole_turns_apart(ir::Module& module) {
  std::vector<ValueId> innermost;
  ir::walk(module, module[module.entry].body, [&](ValueId id) {
    if (module[id].op != Op::Loop || !loads_tiles(module, module[id])) return;
    bool nests = false;
    ir::walk(module, module[id].blocks[0],
             [&](ValueId inner) { nests |= module[inner].op == Op::Loop && loads_tiles(module, module[inner]); });
    if (!nests) innermost.push_back(id);
  });
  for (const ValueId loop : innermost) add_inner_loop(module, module[loop]);
}

}  // namespace spate::targets::spirv
