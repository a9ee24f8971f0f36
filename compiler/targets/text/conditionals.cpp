#include "spate/compiler/targets/text/conditionals.hpp"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "spate/compiler/ir/walk.hpp"

namespace spate::targets::text {
namespace {

using ir::Op;
using ir::ValueId;

constexpr size_t kLongestArm = 40;

/// One side of a branch that ends by setting the variable, or does nothing.
struct Arm {
  std::span<const ValueId> work;
  ValueId result;
};

class Recovery {
 public:
  Recovery(ir::Module& module, const Effects& effects, bool has_ternary)
      : module_(module),
        effects_(effects),
        has_ternary_(has_ternary),
        uses_(module.values.size()),
        laziness_(module.values.size()) {}

  std::vector<Laziness> run() && {
    ir::walk(module_, [&](ValueId id) {
      for (const ValueId operand : module_[id].operands) ++uses_[operand.index];
    });
    for (const ir::FunctionId function : ir::reached_functions(module_, module_.entry)) visit(module_[function].body);
    return std::move(laziness_);
  }

 private:
  void visit(ir::BlockId block) {
    const std::vector<ValueId> before = std::exchange(module_[block].values, {});
    std::vector<ValueId>& after = module_[block].values;
    for (const ValueId id : before) {
      for (const ir::BlockId inner : module_[id].blocks) {
        if (inner) visit(inner);
      }
      if (module_[id].op == Op::Load && !after.empty() && module_[after.back()].op == Op::If) merge(after, id);
      after.push_back(id);
    }
  }

  bool fits_an_expression(ValueId id) const {
    const ir::Value& value = module_[id];
    if (effects_.of(value) == Effect::Ordered) return false;
    if (value.op == Op::Variable) return uses_[id.index] == 0;
    // No calls either: wgpu evaluates both sides of && and ||, which only loads and arithmetic are sure to survive.
    if (ir::info(value.op).is(ir::kWrites)) return false;
    if (value.op == Op::Load && module_[value.operands[0]].op != Op::Element) return true;
    return uses_[id.index] <= 1 && value.name.empty();
  }

  std::optional<Arm> arm_of(ir::BlockId block, ValueId variable) const {
    const std::span<const ValueId> values = module_[block].values;
    if (values.empty()) return Arm{};
    const ir::Value& last = module_[values.back()];
    if (values.size() > kLongestArm || last.op != Op::Store || last.operands[0] != variable) return std::nullopt;
    const auto work = values.first(values.size() - 1);
    if (!std::ranges::all_of(work, [&](ValueId id) { return fits_an_expression(id); })) return std::nullopt;
    return Arm{work, last.operands[1]};
  }

  /// `block` ends in a branch, which `load` follows.
  void merge(std::vector<ValueId>& block, ValueId load) {
    const ValueId variable = module_[load].operands[0];
    const ir::Value& declared = module_[variable];
    if (declared.op != Op::Variable || !declared.name.empty() || !module_.type_of(load).is_scalar_or_vector()) return;
    const ir::Value& branch = module_[block.back()];
    const auto then = arm_of(branch.blocks[0], variable);
    const auto otherwise = arm_of(branch.blocks[1], variable);
    if (!then || !otherwise) return;
    if (uses_[variable.index] != 1U + (then->result ? 1 : 0) + (otherwise->result ? 1 : 0)) return;
    // One that is declared further out may hold what an earlier turn of a loop left in it.
    const bool keeps_initial = !then->result || !otherwise->result;
    if (keeps_initial && !std::ranges::contains(std::views::reverse(block), variable)) return;

    const ValueId initial = declared.operands.empty() ? ValueId{} : declared.operands[0];
    const ValueId if_true = then->result ? then->result : initial;
    const ValueId if_false = otherwise->result ? otherwise->result : initial;
    if (!if_true || !if_false || !choose(module_[load], branch.operands[0], if_true, if_false)) return;

    // Nothing mentions the variable now, so it won't be written; nor will its copy of the condition.
    if (initial == branch.operands[0]) --uses_[initial.index];
    uses_[variable.index] = 0;
    block.pop_back();
    for (const Arm& arm : {*then, *otherwise}) {
      for (const ValueId id : arm.work) laziness_[id.index] = Laziness::Guarded;
      block.insert(block.end(), arm.work.begin(), arm.work.end());
    }
    laziness_[load.index] = Laziness::Chooser;
  }

  bool choose(ir::Value& value, ValueId condition, ValueId if_true, ValueId if_false) {
    const auto become = [&](Op op, std::vector<ValueId> operands) {
      value.op = op;
      value.operands = std::move(operands);
      return true;
    };
    if (value.type == module_[condition].type) {
      if (if_false == condition || module_.constant_bits(if_false) == 0) return become(Op::And, {condition, if_true});
      if (if_true == condition || module_.constant_bits(if_true) == 1) return become(Op::Or, {condition, if_false});
      if (module_[condition].op == Op::Not && module_[condition].operands[0] == if_false) {
        --uses_[if_false.index];
        return become(Op::Or, {if_false, if_true});
      }
    }
    return has_ternary_ && become(Op::Select, {condition, if_true, if_false});
  }

  ir::Module& module_;
  const Effects& effects_;
  bool has_ternary_;
  std::vector<uint32_t> uses_;
  std::vector<Laziness> laziness_;
};

}  // namespace

std::vector<Laziness> recover_conditionals(ir::Module& module, const Effects& effects, bool has_ternary) {
  return Recovery(module, effects, has_ternary).run();
}

}  // namespace spate::targets::text
