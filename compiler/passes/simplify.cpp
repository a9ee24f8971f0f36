#include "spate/compiler/passes/simplify.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {
namespace {

using namespace ir;

/// One round can open the way for the next; the limit keeps the time linear.
constexpr uint32_t kMostRounds = 12;

struct VariableUse {
  uint32_t stores = 0;
  bool loaded = false;
  bool needs_memory = false;  ///< A part is stored, or an array's index is not constant.
  bool store_in_scope = false;
  bool loaded_without_store = false;  ///< Some load isn't sure to come after the store.
  ValueId content;

  bool is_set_once() const { return !needs_memory && (stores == 0 || (stores == 1 && !loaded_without_store)); }
};

/// Whether a break or a continue in the instructions belongs to the loop around them.
bool jumps_in_loop(const Module& module, std::span<const ValueId> instructions) {
  return std::ranges::any_of(instructions, [&](ValueId id) {
    const Value& value = module[id];
    if (value.op != Op::If) return value.op == Op::Break || value.op == Op::Continue;
    return jumps_in_loop(module, module[value.blocks[0]].values) ||
           jumps_in_loop(module, module[value.blocks[1]].values);
  });
}

class Simplifier {
 public:
  explicit Simplifier(Module& module) : module_(module), has_effect_(module.functions.size()) {}

  void simplify(FunctionId function) {
    const BlockId body = module_[function].body;
    changed_ = true;
    for (uint32_t round = 0; round < kMostRounds && changed_; ++round) {
      changed_ = false;
      variables_.clear();
      survey(body);
      rewrite(module_, function, [this](Builder& builder, ValueId id) {
        const ValueId result = fold(builder, id);
        changed_ |= result != id;
        return result;
      });
      used_.assign(module_.values.size(), false);
      sweep(body);
    }
    bool effect = false;
    walk(module_, body, [&](ValueId id) { effect |= acts_outside_function(module_[id]); });
    has_effect_[function.index] = effect;
  }

 private:
  VariableUse* variable_behind(ValueId pointer) {
    const ValueId root = root_of(module_, pointer);
    return module_[root].op == Op::Variable ? &variables_[root.index] : nullptr;
  }

  void keep_in_memory(std::span<const ValueId> operands) {
    for (const ValueId operand : operands) {
      if (VariableUse* use = variable_behind(operand)) use->loaded = use->needs_memory = true;
    }
  }

  void survey(BlockId block) {
    std::vector<VariableUse*> stored_here;
    for (const ValueId id : module_[block].values) {
      const Value& value = module_[id];
      for (const BlockId inner : value.blocks) {
        if (inner) survey(inner);
      }
      if (value.op == Op::Intrinsic) keep_in_memory(value.operands);
      if (value.op != Op::Load && value.op != Op::Store && value.op != Op::Element) continue;
      VariableUse* use = variable_behind(value.operands[0]);
      if (use == nullptr) continue;
      if (value.op == Op::Load) {
        use->loaded = true;
        use->loaded_without_store |= !use->store_in_scope;
      } else if (value.op == Op::Store) {
        ++use->stores;
        use->needs_memory |= module_[value.operands[0]].op == Op::Element;
        use->store_in_scope = true;
        stored_here.push_back(use);
      } else {
        use->needs_memory |= !can_extract(value);
      }
    }
    for (VariableUse* use : stored_here) use->store_in_scope = false;
  }

  bool can_extract(const Value& element) const {
    const Type& whole = module_[module_.type_of(element.operands[0]).element];
    const auto index = module_.constant_bits(element.operands[1]);
    if (!index) return whole.kind == TypeKind::Vector;
    return whole.kind == TypeKind::Struct || *index < whole.count;
  }

  ValueId fold(Builder& builder, ValueId id) {
    const Value& value = module_[id];
    switch (value.op) {
      case Op::Variable:
        if (!value.operands.empty()) variables_[id.index].content = value.operands[0];
        return id;
      case Op::Store:
        if (VariableUse* use = variable_behind(value.operands[0])) {
          use->content = value.operands[1];
          if (!use->loaded || use->is_set_once()) return {};
        }
        return id;
      case Op::Load: {
        const VariableUse* use = variable_behind(value.operands[0]);
        return use != nullptr && use->is_set_once() ? content_at(builder, value.operands[0]) : id;
      }
      case Op::If: {
        const auto condition = module_.constant_bits(value.operands[0]);
        return condition ? splice(builder, module_[value.blocks[*condition != 0 ? 0 : 1]].values) : id;
      }
      case Op::Loop: {
        const std::span<const ValueId> body = module_[value.blocks[0]].values;
        if (body.empty() || module_[body.back()].op != Op::Break) return id;
        const auto single_turn = body.first(body.size() - 1);
        return jumps_in_loop(module_, single_turn) ? id : splice(builder, single_turn);
      }
      case Op::Assert: return module_.constant_bits(value.operands[0]) == 1 ? ValueId{} : id;
      default: return fold_pure(builder, id);
    }
  }

  ValueId content_at(Builder& builder, ValueId pointer) {
    const Value& place = module_[pointer];
    if (place.op == Op::Element) return builder.extract(content_at(builder, place.operands[0]), place.operands[1]);
    const ValueId content = variables_[pointer.index].content;
    return content ? builder.named(place.name, content) : builder.zero(module_[place.type].element);
  }

  ValueId splice(const Builder& builder, std::span<const ValueId> instructions) {
    std::vector<ValueId>& values = module_[builder.block].values;
    values.insert(values.end(), instructions.begin(), instructions.end());
    return {};
  }

  ValueId fold_pure(Builder& builder, ValueId id) {
    const Value& value = module_[id];
    const auto is_known = [&](ValueId operand) {
      return module_[operand].op == Op::Constant || module_[operand].op == Op::Construct;
    };
    const bool may_fold =
        value.op == Op::Convert || value.op == Op::Bitcast || std::ranges::any_of(value.operands, is_known);
    if (!may_fold || value.op == Op::Element ||
        (info(value.op).traits & (kReads | kWrites | kSubgroup | kTogether)) != 0)
      return id;
    const uint32_t first_new = module_.values.size();
    const ValueId result = builder.fold_or_append(value);
    if (result.index != first_new || module_[result].op != value.op) return result;
    module_[builder.block].values.pop_back();
    return id;
  }

  /// A loop counts, since it may never end.
  bool acts_outside_function(const Value& value) const {
    switch (value.op) {
      case Op::Store: return module_[root_of(module_, value.operands[0])].op == Op::Global;
      case Op::Call: return has_effect_[value.callee().index];
      case Op::Variable:
      case Op::If: return false;
      default: return info(value.op).is(kWrites) && !info(value.op).is(kJump);
    }
  }

  bool must_stay(const Value& value) const {
    if (value.op == Op::If) return !module_[value.blocks[0]].values.empty() || !module_[value.blocks[1]].values.empty();
    return value.op == Op::Store || info(value.op).is(kJump) || acts_outside_function(value);
  }

  /// Backwards, so that every use of a value is met before the value.
  void sweep(BlockId block) {
    std::vector<ValueId>& values = module_[block].values;
    for (ValueId& id : values | std::views::reverse) {
      const Value& value = module_[id];
      for (const BlockId inner : value.blocks) {
        if (inner) sweep(inner);
      }
      if (used_[id.index] || must_stay(value)) {
        for (const ValueId operand : value.operands) used_[operand.index] = true;
      } else {
        changed_ |= value.op == Op::Load;
        id = {};
      }
    }
    std::erase(values, ValueId{});
  }

  Module& module_;
  std::vector<bool> has_effect_;
  std::unordered_map<uint32_t, VariableUse> variables_;
  std::vector<bool> used_;
  bool changed_ = false;
};

}  // namespace

void simplify(Module& module) {
  Simplifier simplifier(module);
  for (const FunctionId root : {module.entry, module.grid, module.guard}) {
    if (!root) continue;
    for (const FunctionId function : reached_functions(module, root)) simplifier.simplify(function);
  }
}

}  // namespace spate::passes
