#include "spate/compiler/passes/converge_barriers.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/replace_divergent_jumps.hpp"

namespace spate::passes {
namespace {

using namespace ir;

constexpr UniformityOptions kRules{.wgsl_rules = true};

/// Instructions between barriers, which go under one `if`, and what carries their results out of it.
class Stretch {
 public:
  explicit Stretch(Builder& builder)
      : module_(builder.module), before_(module_, builder.add_block()), after_(module_, builder.add_block()) {}

  std::vector<ValueId> work;

  /// What stands for one of its values behind the `if`.
  ValueId carry_out(ValueId id) {
    if (!std::ranges::contains(work, id)) return id;
    ValueId& outside = carried_[id];
    if (outside) return outside;
    Value& value = module_[id];
    Builder inside(module_, before_.add_block());
    if (value.op == Op::Element) {
      const ValueId whole = carry_out(value.operands[0]);
      outside = after_.element(whole, carry_out(value.operands[1]));
    } else if (value.op == Op::Variable) {
      if (!value.operands.empty()) inside.store(id, std::exchange(value.operands, {})[0]);
      module_[before_.block].values.push_back(id);
      work.insert_range(work.erase(std::ranges::find(work, id)), module_[inside.block].values);
      outside = id;
    } else {
      const ValueId variable = before_.variable(value.name, value.type);
      inside.store(variable, id);
      work.append_range(module_[inside.block].values);
      outside = after_.load(variable);
    }
    return outside;
  }

  void append_to(Builder& builder, ValueId active) {
    if (work.empty() && module_[before_.block].values.empty()) return;
    module_[builder.block].values.append_range(module_[before_.block].values);
    builder.branch(active, [&] { module_[builder.block].values = work; });
    module_[builder.block].values.append_range(module_[after_.block].values);
  }

 private:
  Module& module_;
  Builder before_;
  Builder after_;
  std::map<ValueId, ValueId> carried_;
};

/// Throughout, `active` is the bool that says whether an invocation would be here; none means that all would.
class Converger {
 public:
  explicit Converger(Module& module)
      : module_(module),
        meetings_(module, Meeting::Workgroup),
        uniformity_(module, kRules),
        bool_(module.types.scalar(Scalar::Bool)) {}

  GlobalId run() {
    for (const FunctionId function : reached_functions(module_, module_.entry)) {
      if (!meetings_.in(function)) continue;
      ValueId active;
      if (uniformity_.diverges(module_[module_[function].body].values[0])) {
        active = module_.values.add({.op = Op::Parameter, .type = bool_, .name = "present"});
        module_[function].parameters.push_back(active);
      }
      converge_in_place(module_[function].body, active, {});
    }
    if (vote_) clear_votes_at_start();
    return verdict_;
  }

 private:
  /// `in_loop` is the variable that holds `active` from turn to turn, when the block is a loop's that needs one.
  void converge_in_place(BlockId block, ValueId active, ValueId in_loop) {
    const std::vector<ValueId> values = std::exchange(module_[block].values, {});
    Builder builder(module_, block);
    converge(builder, values, in_loop ? builder.load(in_loop) : active, in_loop);
  }

  void converge(Builder& builder, const std::vector<ValueId>& values, ValueId active, ValueId in_loop) {
    const auto is_exit = [&](ValueId id) { return in_loop && loop_goes_on_when(module_, id); };
    const auto is_for_all = [&](ValueId id) {
      return !active || meetings_.at(id) || is_exit(id) || info(module_[id].op).is(kJump);
    };

    // Each stretch but the last is followed by one instruction that all run.
    std::deque<Stretch> stretches;
    std::vector<ValueId> cuts;
    std::map<ValueId, Stretch*> homes;
    stretches.emplace_back(builder);
    for (const ValueId id : values) {
      if (is_for_all(id)) {
        cuts.push_back(id);
        for (const ValueId done : stretches.back().work) homes[done] = &stretches.back();
        stretches.emplace_back(builder);
      } else {
        stretches.back().work.push_back(id);
      }
      if (!homes.empty()) use_carried_values(id, homes);
    }

    for (size_t i = 0; i < cuts.size(); ++i) {
      stretches[i].append_to(builder, active);
      builder.span = module_[cuts[i]].span;
      if (is_exit(cuts[i])) {
        active = both(builder, active, module_[cuts[i]].operands[0], *loop_goes_on_when(module_, cuts[i]));
        builder.store(in_loop, active);
        builder.branch(builder.call(vote_function(builder), {active}), {}, [&] { builder.jump(Op::Break); });
      } else {
        append_for_all(builder, cuts[i], active);
      }
    }
    stretches.back().append_to(builder, active);
  }

  void use_carried_values(ValueId user, const std::map<ValueId, Stretch*>& homes) {
    const auto mend = [&](ValueId id) {
      for (ValueId& operand : module_[id].operands) {
        if (const auto home = homes.find(operand); home != homes.end()) operand = home->second->carry_out(operand);
      }
    };
    mend(user);
    for (const BlockId inner : module_[user].blocks) {
      if (inner) walk(module_, inner, mend);
    }
  }

  ValueId both(Builder& builder, ValueId active, ValueId condition, bool holds) {
    const ValueId test = holds ? condition : builder.op(Op::Not, {condition});
    return active ? builder.named("present", builder.op(Op::And, {active, test})) : test;
  }

  void append_for_all(Builder& builder, ValueId id, ValueId active) {
    Value& value = module_[id];
    if (!meetings_.at(id) || value.op == Op::Barrier) {
      module_[builder.block].values.push_back(id);
      return;
    }
    if (value.op == Op::If && (active || uniformity_.varies(value.operands[0]))) {
      for (const size_t side : {0, 1}) {
        const std::vector<ValueId>& arm = module_[value.blocks.at(side)].values;
        if (!arm.empty()) converge(builder, arm, both(builder, active, value.operands[0], side == 0), {});
      }
      return;
    }
    if (value.op == Op::Call) {
      const bool takes_flag = module_[value.callee()].parameters.size() > value.operands.size();
      if (takes_flag) value.operands.push_back(active ? active : builder.boolean(true));
    } else {
      const std::vector<ValueId>& body = module_[value.blocks[0]].values;
      const bool parts = value.op == Op::Loop && (active || (!body.empty() && uniformity_.diverges(body[0])));
      const ValueId in_loop =
          parts ? builder.variable("in_loop", bool_, active ? active : builder.boolean(true)) : ValueId{};
      for (const BlockId block : value.blocks) converge_in_place(block, {}, in_loop);
    }
    module_[builder.block].values.push_back(id);
  }

  static void by_first_invocation(Builder& builder, const std::function<void()>& work) {
    builder.branch(builder.op(Op::Equal, {builder.op(Op::LocalIndex), builder.u32(0)}), work);
  }

  FunctionId vote_function(Builder& builder) {
    if (vote_) return vote_;
    const TypeId word = module_.types.scalar(Scalar::U32);
    votes_ = module_[builder.add_global({.name = "votes", .space = Space::Workgroup, .type = word})].pointer;
    verdict_ = builder.add_global({.name = "verdict", .space = Space::Workgroup, .type = word});
    const ValueId verdict = module_[verdict_].pointer;
    vote_ = builder.add_function("workgroup_any", {{"vote", bool_}}, bool_);
    builder.within(module_[vote_].body, [&] {
      builder.branch(module_[vote_].parameters[0], [&] { builder.op(Op::AtomicOr, {votes_, builder.u32(1)}); });
      builder.op(Op::Barrier);
      by_first_invocation(builder,
                          [&] { builder.store(verdict, builder.op(Op::AtomicExchange, {votes_, builder.u32(0)})); });
      builder.op(Op::Barrier);
      builder.jump(Op::Return, builder.op(Op::NotEqual, {builder.load(verdict), builder.u32(0)}));
    });
    return vote_;
  }

  void clear_votes_at_start() {
    Builder builder(module_, module_[module_.entry].body);
    const std::vector<ValueId> rest = std::exchange(module_[builder.block].values, {});
    by_first_invocation(builder, [&] { builder.store(votes_, builder.u32(0)); });
    builder.op(Op::Barrier);
    module_[builder.block].values.append_range(rest);
  }

  Module& module_;
  Meetings meetings_;
  Uniformity uniformity_;
  TypeId bool_;
  FunctionId vote_;
  ValueId votes_;
  GlobalId verdict_;
};

}  // namespace

GlobalId converge_barriers(Module& module) {
  if (!Meetings(module, Meeting::Workgroup).in(module.entry)) return {};
  replace_divergent_jumps(module, Meeting::Workgroup, kRules);
  return Converger(module).run();
}

}  // namespace spate::passes
