#include "spate/compiler/frontends/spirv/tidy.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <vector>

#include "spate/compiler/ir/walk.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::BlockId;
using ir::Op;
using ir::ValueId;

bool has_blocks(const ir::Value& value) { return value.op == Op::If || value.op == Op::Loop; }

/// The instructions that take a variable, in program order.
using Uses = std::span<const ValueId>;

/// The store to a nameless variable that ends a short block, if all before it could run on either side of a branch.
const ir::Value* sole_effect(const ir::Module& module, BlockId block) {
  constexpr size_t kLongest = 8;
  const std::vector<ValueId>& values = module[block].values;
  if (values.empty() || values.size() > kLongest) return nullptr;
  const auto harmless = [&](ValueId id) {
    const ir::Value& value = module[id];
    const ir::Traits traits = ir::info(value.op).traits;
    if (value.op == Op::Extract) return module.constant_bits(value.operands[1]).has_value();
    if (value.op != Op::Load) return (traits & (ir::kReads | ir::kWrites | ir::kTogether | ir::kApproximate)) == 0;
    return module[value.operands[0]].op == Op::Variable ||
           module.type_of(value.operands[0]).space == ir::Space::Uniform;
  };
  const ir::Value& last = module[values.back()];
  const bool fits = last.op == Op::Store && module[last.operands[0]].op == Op::Variable &&
                    module[last.operands[0]].name.empty() && module.type_of(last.operands[1]).is_scalar_or_vector();
  return fits && std::all_of(values.begin(), values.end() - 1, harmless) ? &last : nullptr;
}

ValueId make_expression(ir::Builder& builder, ValueId id) {
  const ir::Module& module = builder.module;
  const ir::Value& branch = module[id];
  if (branch.op != Op::If) return id;
  const ir::Value* then = sole_effect(module, branch.blocks[0]);
  const ir::Value* otherwise = sole_effect(module, branch.blocks[1]);
  if (then == nullptr || otherwise == nullptr || then->operands[0] != otherwise->operands[0]) return id;
  for (const BlockId side : branch.blocks) {
    const Uses values = module[side].values;
    builder.module[builder.block].values.append_range(values.first(values.size() - 1));
  }
  const ValueId condition = branch.operands[0];
  const ValueId if_true = then->operands[1];
  const ValueId if_false = otherwise->operands[1];
  ValueId value;
  if (if_false == builder.boolean(false)) {
    value = builder.op(Op::And, {condition, if_true});
  } else if (if_true == builder.boolean(true)) {
    value = builder.op(Op::Or, {condition, if_false});
  } else {
    value = builder.select(condition, if_true, if_false);
  }
  builder.store(then->operands[0], value);
  return {};
}

/// Where an instruction stands.
struct Position {
  BlockId block;
  ValueId parent;  ///< The if or loop that holds the block; none in the function's body.
};

class Tidier {
 public:
  Tidier(ir::Module& module, BlockId body) : module_(module), body_(body) { index(body, {}); }

  void drop_unneeded() {
    std::map<ValueId, std::vector<ValueId>> stores;
    std::vector<ValueId> pending;
    ir::walk(module_, body_, [&](ValueId id) {
      const ir::Value& value = module_[id];
      if (value.op == Op::Store && module_.type_of(value.operands[0]).space == ir::Space::Function) {
        stores[ir::root_of(module_, value.operands[0])].push_back(id);
      } else if (ir::info(value.op).is(ir::kWrites) && value.op != Op::Variable && value.op != Op::If) {
        pending.push_back(id);
      }
    });
    std::set<ValueId> needed;
    while (!pending.empty()) {
      const ValueId id = pending.back();
      pending.pop_back();
      if (!positions_.contains(id) || !needed.insert(id).second) continue;
      pending.append_range(module_[id].operands);
      if (module_[id].op == Op::Variable) pending.append_range(stores[id]);
      pending.push_back(positions_[id].parent);
    }
    for (const BlockId block : blocks_) {
      std::erase_if(module_[block].values, [&](ValueId id) { return !needed.contains(id); });
    }
  }

  void place_variables() {
    std::map<ValueId, std::vector<ValueId>> users;
    ir::walk(module_, body_, [&](ValueId id) {
      for (const ValueId operand : module_[id].operands) {
        if (module_[operand].op == Op::Variable && module_[operand].operands.empty()) users[operand].push_back(id);
      }
    });
    std::map<ValueId, std::vector<ValueId>> placed_before;
    std::set<ValueId> replaced;
    for (const auto& [variable, uses] : users) {
      replaced.insert(variable);
      for (const Uses life : lives_of(module_[variable], uses)) {
        const ValueId fresh = module_.values.add(module_[variable]);
        const ValueId anchor = declaration_point(life);
        for (const ValueId use : life) module_[use].operands[0] = fresh;
        module_[fresh].span = module_[anchor].span;
        if (module_[anchor].op == Op::Store && anchor == life.front()) {
          module_[fresh].operands = {module_[anchor].operands[1]};
          replaced.insert(anchor);
        }
        placed_before[anchor].push_back(fresh);
      }
    }
    for (const BlockId block : blocks_) {
      std::vector<ValueId> values;
      for (const ValueId id : module_[block].values) {
        if (placed_before.contains(id)) values.append_range(placed_before[id]);
        if (!replaced.contains(id)) values.push_back(id);
      }
      module_[block].values = std::move(values);
    }
  }

 private:
  void index(BlockId block, ValueId parent) {
    blocks_.push_back(block);
    for (const ValueId id : module_[block].values) {
      positions_[id] = {block, parent};
      if (!has_blocks(module_[id])) continue;
      for (const BlockId inner : module_[id].blocks) index(inner, id);
    }
  }

  /// The instruction of the block that is or holds `id`, if any.
  ValueId within(BlockId block, ValueId id) {
    while (id && positions_[id].block != block) id = positions_[id].parent;
    return id;
  }

  /// What holds `first` in the innermost block that holds `last` too.
  ValueId common(ValueId first, ValueId last) {
    while (!within(positions_[first].block, last)) first = positions_[first].parent;
    return first;
  }

  ValueId loop_around(ValueId id) {
    while (id && module_[id].op != Op::Loop) id = positions_[id].parent;
    return id;
  }

  /// Whether every path through the instruction stores the whole variable before anything else uses it.
  bool assigns(ValueId id, Uses uses) {
    if (module_[id].op != Op::If) return module_[id].op == Op::Store;
    return std::ranges::all_of(module_[id].blocks, [&](BlockId side) {
      const auto first = std::ranges::find_if(uses, [&](ValueId use) { return static_cast<bool>(within(side, use)); });
      return first != uses.end() && assigns(within(side, *first), uses);
    });
  }

  bool starts_afresh(Uses uses) { return assigns(common(uses.front(), uses.back()), uses); }

  /// Splits a variable's uses into runs that no value passes between: Slang gives one variable several jobs.
  std::vector<Uses> lives_of(const ir::Value& variable, Uses uses) {
    std::vector<size_t> starts{uses.size()};
    for (size_t at = uses.size(); at-- > 0;) {
      const ir::Value& use = module_[uses[at]];
      const bool resets =
          use.op == Op::Store && (at == 0 || variable.name.empty() || module_.constant_bits(use.operands[1]));
      if (resets && starts_afresh(uses.subspan(at, starts.back() - at))) starts.push_back(at);
    }
    if (starts.back() != 0) return {uses};

    std::vector<Uses> lives;
    size_t begin = 0;
    for (const size_t end : starts | std::views::reverse | std::views::drop(1)) {
      const Uses life = uses.subspan(begin, end - begin);
      // A loop round this run's end and the next one's start would carry a value back, unless the run starts in it.
      const ValueId loop = end < uses.size() ? loop_around(shared_parent(life.back(), uses[end])) : ValueId{};
      if (loop && !holds(loop, common(life.front(), life.back()))) continue;
      lives.push_back(life);
      begin = end;
    }
    return lives;
  }

  bool holds(ValueId outer, ValueId id) {
    return within(module_[outer].blocks[0], id) || within(module_[outer].blocks[1], id);
  }

  /// The innermost if or loop that holds both.
  ValueId shared_parent(ValueId first, ValueId last) {
    ValueId outer = positions_[first].parent;
    while (outer && !holds(outer, last)) outer = positions_[outer].parent;
    return outer;
  }

  /// The instruction before which the variable can be declared.
  ValueId declaration_point(Uses uses) {
    ValueId anchor = common(uses.front(), uses.back());
    if (starts_afresh(uses)) return anchor;
    // It may carry a value from one turn to the next.
    for (ValueId loop = loop_around(anchor); loop; loop = loop_around(positions_[loop].parent)) anchor = loop;
    return anchor;
  }

  ir::Module& module_;
  BlockId body_;
  std::vector<BlockId> blocks_;
  std::map<ValueId, Position> positions_;
};

}  // namespace

void tidy(ir::Module& module, ir::FunctionId function) {
  Tidier(module, module[function].body).drop_unneeded();
  ir::rewrite(module, function, make_expression);
  Tidier(module, module[function].body).place_variables();
}

}  // namespace spate::spirv_frontend
