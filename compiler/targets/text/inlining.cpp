#include "spate/compiler/targets/text/inlining.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/targets/text/conditionals.hpp"

namespace spate::targets::text {
namespace {

using ir::Op;
using ir::ValueId;

/// About what a line holds. It also keeps expressions far below any compiler's limit on nesting.
constexpr uint32_t kLongestExpression = 30;

/// Whether any of the rising positions lies strictly between the two.
bool any_between(const std::vector<uint32_t>& positions, uint32_t from, uint32_t to) {
  const auto next = std::ranges::upper_bound(positions, from);
  return next != positions.end() && *next < to;
}

}  // namespace

/// Decides from the last instruction to the first, so that where each user will be written is known already.
class Inlining::Planner {
 public:
  Planner(ir::Module& module, const InliningOptions& options, std::vector<Facts>& facts)
      : module_(module),
        options_(options),
        effects_(module),
        laziness_(recover_conditionals(module, effects_, options.has_ternary)),
        facts_(facts) {}

  void run() {
    for (const ir::FunctionId function : ir::reached_functions(module_, module_.entry)) {
      number(module_[function].body, {});
    }
    for (const ValueId id : order_) measure(id);
    for (const ValueId id : std::views::reverse(order_)) {
      facts(id).form = decide(id);
      mention_operands(id);
    }
  }

 private:
  Facts& facts(ValueId id) const { return facts_[id.index]; }

  void number(ir::BlockId block, ValueId loop) {
    for (const ValueId id : module_[block].values) {
      const ir::Value& value = module_[id];
      const auto position = static_cast<uint32_t>(order_.size());
      order_.push_back(id);
      facts(id) = {.position = position, .block = block, .loop = loop};
      for (const ValueId operand : value.operands) ++facts(operand).uses;

      const Effect effect = effects_.of(value);
      if (effect == Effect::Ordered) memory_writes_.push_back(position);
      if (effect == Effect::Ordered || value.op == Op::Store) writes_.push_back(position);
      if (effect != Effect::None || is_statement(value)) events_.push_back(position);
      if (value.op == Op::Store) stores_[ir::root_of(module_, value.operands[0])].push_back(position);
      if (value.op == Op::Intrinsic) note_pointers(value, position);

      for (const ir::BlockId inner : value.blocks) {
        if (inner) number(inner, value.op == Op::Loop ? id : loop);
      }
      facts(id).end = static_cast<uint32_t>(order_.size()) - 1;
    }
  }

  void note_pointers(const ir::Value& intrinsic, uint32_t position) {
    for (const ValueId operand : intrinsic.operands) {
      if (module_[operand].op == Op::Element) stores_[ir::root_of(module_, operand)].push_back(position);
    }
  }

  bool is_statement(const ir::Value& value) const { return module_[value.type].kind == ir::TypeKind::Void; }

  bool has_own_name(const ir::Value& value) const {
    return !value.name.empty() && (value.op != Op::Load || value.name != module_[value.operands[0]].name);
  }

  /// Whether writing it at each use costs nothing, and reads better than a name.
  bool is_free(const ir::Value& value) const {
    switch (value.op) {
      case Op::Load: return module_[value.operands[0]].op != Op::Element && effects_.of(value) == Effect::None;
      case Op::Extract: return module_[value.operands[1]].op == Op::Constant;
      case Op::Construct:
        return module_[value.type].kind == ir::TypeKind::Vector &&
               (value.operands.size() == 1 ||
                std::ranges::all_of(value.operands, [&](ValueId part) { return module_[part].op == Op::Constant; }));
      default: return value.operands.empty() && ir::info(value.op).is(ir::kBuiltin);
    }
  }

  void measure(ValueId id) {
    const ir::Value& value = module_[id];
    Facts& own = facts(id);
    const auto length_of = [&](ValueId operand) {
      const ir::Value& part = module_[operand];
      const bool may_nest = facts(operand).uses == 1 || part.op == Op::Element || is_free(part);
      return may_nest && !facts(operand).too_long && !has_own_name(part) ? facts(operand).length : 1;
    };
    for (const ValueId operand : value.operands) own.length += length_of(operand);
    if (own.length <= kLongestExpression || value.operands.empty()) return;
    const ValueId longest = std::ranges::max(value.operands, {}, length_of);
    // A place can't be declared, so the cut falls to whoever uses this value.
    if (length_of(longest) <= 4 || module_[longest].op == Op::Element) return;
    own.length -= length_of(longest) - 1;
    facts(longest).too_long = true;
  }

  /// The last position that may run between the value and a mention of it: a loop repeats what follows the mention.
  uint32_t horizon(const Facts& own, uint32_t mention) const {
    for (ValueId loop = facts(order_[mention]).loop; loop && loop != own.loop; loop = facts(loop).loop) {
      mention = facts(loop).end + 1;
    }
    return mention;
  }

  bool can_move(ValueId id, uint32_t mention) const {
    const ir::Value& value = module_[id];
    const Facts& own = facts(id);
    const auto crosses = [&](const std::vector<uint32_t>& positions) {
      return any_between(positions, own.position, horizon(own, mention));
    };
    if (laziness_[id.index] == Laziness::Chooser) return !crosses(writes_);
    switch (effects_.of(value)) {
      case Effect::Ordered: return !own.skippable && !crosses(events_);
      case Effect::ReadsMemory: return !crosses(memory_writes_);
      case Effect::None: break;
    }
    if (value.op != Op::Load) return true;
    const auto stores = stores_.find(ir::root_of(module_, value.operands[0]));
    return stores == stores_.end() || !crosses(stores->second);
  }

  bool same_place(ValueId a, ValueId b) const {
    if (a == b) return true;
    const ir::Value& first = module_[a];
    const ir::Value& second = module_[b];
    return first.op == Op::Element && second.op == Op::Element && first.operands[1] == second.operands[1] &&
           same_place(first.operands[0], second.operands[0]);
  }

  bool is_compound(ValueId store) const {
    const auto is_private = [&](ValueId id) {
      return facts(id).uses == 1 && facts(id).block == facts(store).block && !has_own_name(module_[id]);
    };
    const ValueId result = module_[store].operands[1];
    const ir::Value& operation = module_[result];
    if (!is_private(result) || operation.operands.size() != 2 || !options_.has_compound(operation)) return false;
    const ValueId old = operation.operands[0];
    return module_[old].op == Op::Load && !has_own_name(module_[old]) &&
           same_place(module_[old].operands[0], module_[store].operands[0]) && can_move(old, facts(store).position);
  }

  Form decide(ValueId id) const {
    const ir::Value& value = module_[id];
    const Facts& own = facts(id);
    if (value.op == Op::Store && is_compound(id)) return Form::Compound;
    if (is_statement(value)) return Form::Statement;
    if (own.mentions == 0) return effects_.of(value) == Effect::Ordered ? Form::Statement : Form::Inline;
    if (value.op == Op::Element || laziness_[id.index] == Laziness::Guarded) return Form::Inline;
    if (value.op == Op::Variable || has_own_name(value) || own.too_long) return Form::Declared;
    const bool once_nearby = own.mentions == 1 && facts(order_[own.last_mention]).block == own.block;
    return (once_nearby || is_free(value)) && can_move(id, own.last_mention) ? Form::Inline : Form::Declared;
  }

  void mention_operands(ValueId id) {
    const ir::Value& value = module_[id];
    const Facts& own = facts(id);
    const bool nested = own.form == Form::Inline;
    if (nested && own.mentions == 0) return;
    const bool chooses = value.op == Op::Select || value.op == Op::And || value.op == Op::Or;
    for (size_t i = 0; i < value.operands.size(); ++i) {
      const bool is_update = own.form == Form::Compound && i == 1;
      Facts& operand = facts(is_update ? module_[value.operands[1]].operands[1] : value.operands[i]);
      operand.mentions = std::min(operand.mentions + (nested ? own.mentions : 1), 2U);
      operand.last_mention = std::max(operand.last_mention, nested ? own.last_mention : own.position);
      operand.skippable |= (nested && own.skippable) || (chooses && i > 0);
    }
  }

  const ir::Module& module_;
  const InliningOptions& options_;
  Effects effects_;
  std::vector<Laziness> laziness_;
  std::vector<Facts>& facts_;

  std::vector<ValueId> order_;
  std::vector<uint32_t> memory_writes_;
  std::vector<uint32_t> writes_;  ///< Those, and stores to variables.
  std::vector<uint32_t> events_;  ///< Those, reads of memory, and control flow.
  std::map<ValueId, std::vector<uint32_t>> stores_;
};

Inlining::Inlining(ir::Module& module, const InliningOptions& options) : facts_(module.values.size()) {
  Planner(module, options, facts_).run();
}

}  // namespace spate::targets::text
