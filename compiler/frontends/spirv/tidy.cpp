#include "spate/compiler/frontends/spirv/tidy.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "spate/compiler/ir/walk.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::BlockId;
using ir::Op;
using ir::ValueId;

bool has_blocks(const ir::Value& value) { return value.op == Op::If || value.op == Op::Loop; }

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

  void sink_variables() {
    std::map<ValueId, std::vector<ValueId>> users;
    ir::walk(module_, body_, [&](ValueId id) {
      for (const ValueId operand : module_[id].operands) {
        if (module_[operand].op == Op::Variable) users[operand].push_back(id);
      }
    });
    std::map<ValueId, std::vector<ValueId>> placed_before;
    std::set<ValueId> moved;
    for (const auto& [variable, uses] : users) {
      if (!module_[variable].operands.empty()) continue;
      const ValueId anchor = anchor_for(variable, uses);
      if (initialises(anchor, variable)) {
        module_[variable].operands = {module_[anchor].operands[1]};
        module_[variable].span = module_[anchor].span;
        moved.insert(anchor);
      }
      moved.insert(variable);
      placed_before[anchor].push_back(variable);
    }
    for (const BlockId block : blocks_) {
      std::vector<ValueId> values;
      for (const ValueId id : module_[block].values) {
        if (placed_before.contains(id)) values.append_range(placed_before[id]);
        if (!moved.contains(id)) values.push_back(id);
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

  bool initialises(ValueId id, ValueId variable) const {
    return module_[id].op == Op::Store && module_[id].operands[0] == variable;
  }

  bool is_within(ValueId id, BlockId block) {
    while (id && positions_[id].block != block) id = positions_[id].parent;
    return static_cast<bool>(id);
  }

  /// The instruction before which the variable can be declared. `uses` are in program order.
  ValueId anchor_for(ValueId variable, const std::vector<ValueId>& uses) {
    ValueId anchor = uses.front();
    while (!is_within(uses.back(), positions_[anchor].block)) anchor = positions_[anchor].parent;
    if (initialises(anchor, variable)) return anchor;
    // It may carry a value from one turn to the next.
    for (ValueId outer = anchor; outer; outer = positions_[outer].parent) {
      if (module_[outer].op == Op::Loop) anchor = outer;
    }
    return anchor;
  }

  ir::Module& module_;
  BlockId body_;
  std::vector<BlockId> blocks_;
  std::map<ValueId, Position> positions_;
};

}  // namespace

void tidy(ir::Module& module, ir::FunctionId function) {
  Tidier tidier(module, module[function].body);
  tidier.drop_unneeded();
  tidier.sink_variables();
}

}  // namespace spate::spirv_frontend
