#include "spate/compiler/passes/replace_divergent_jumps.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/validate.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {
namespace {

using namespace ir;

bool has_result(const Module& module, FunctionId function) {
  return module[module[function].result].kind != TypeKind::Void;
}

/// Turns a divergent return in a loop into a break, and a return after the loop.
void lift_returns(Module& module, FunctionId function, const Uniformity& uniformity) {
  const uint32_t first_new = module.values.size();
  rewrite(module, function, [&](Builder& builder, ValueId id) {
    if (module[id].op != Op::Loop) return id;
    std::vector<BlockId> ends;
    const auto note = [&](BlockId block) {
      if (module[block].values.empty()) return;
      const ValueId last = module[block].values.back();
      if (module[last].op == Op::Return && (last.index >= first_new || uniformity.diverges(last)))
        ends.push_back(block);
    };
    note(module[id].blocks[0]);
    walk(module, module[id].blocks[0], [&](ValueId inner) {
      if (module[inner].op == Op::If) std::ranges::for_each(module[inner].blocks, note);
    });
    if (ends.empty()) return id;

    const ValueId returned = builder.variable("returned", module.types.scalar(Scalar::Bool));
    const ValueId result =
        has_result(module, function) ? builder.variable("result", module[function].result) : ValueId{};
    for (const BlockId end : ends) {
      const Value& jump = module[module[end].values.back()];
      module[end].values.pop_back();
      builder.within(end, [&] {
        if (result) builder.store(result, jump.operands[0]);
        builder.store(returned, builder.boolean(true));
        builder.jump(Op::Break);
      });
    }
    module[builder.block].values.push_back(id);
    builder.branch(builder.load(returned),
                   [&] { builder.jump(Op::Return, result ? builder.load(result) : ValueId{}); });
    return ValueId{};
  });
  Builder end(module, module[function].body);
  if (has_result(module, function) && falls_through(module, end.block))
    end.jump(Op::Return, end.zero(module[function].result));
}

/// Replaces the divergent jumps out of one loop's body, or out of a function.
class Flags {
 public:
  Flags(Module& module, const Uniformity& uniformity, bool of_loop)
      : module_(module), uniformity_(uniformity), of_loop_(of_loop) {}

  /// Each is a variable that is in no block yet, or none if no jump needs it.
  ValueId running;  ///< Cleared by any jump.
  ValueId looping;  ///< Cleared by a break.
  ValueId result;

  /// Gives whether any was replaced.
  bool replace_in(BlockId block, uint32_t depth = 0) {
    const std::vector<ValueId> before = std::exchange(module_[block].values, {});
    Builder builder(module_, block);
    bool replaced = false;
    for (const ValueId id : before) {
      const Value& value = module_[id];
      builder.span = value.span;
      const bool may_stay =
          depth == 0 && (of_loop_ ? loop_goes_on_when(module_, id).has_value() : value.op == Op::Return);
      if (!may_stay && is_ours(value.op) && uniformity_.diverges(id)) {
        replace(builder, value);
        return true;
      }
      module_[builder.block].values.push_back(id);
      if (may_stay || value.op != Op::If) continue;
      const bool in_then = replace_in(value.blocks[0], depth + 1);
      if (!replace_in(value.blocks[1], depth + 1) && !in_then) continue;
      replaced = true;
      if (id == before.back()) break;
      if (++depth > kDeepestNesting / 2) {
        throw SourceError(
            {.span = value.span,
             .message = fmt::format("more than {} jumps in a row that only some invocations take, in code "
                                    "where invocations must meet",
                                    kDeepestNesting / 2),
             .help = "join their conditions, or move them into a function of their own"});
      }
      builder.block = module_[builder.branch(builder.load(running), {})].blocks[0];
    }
    return replaced;
  }

 private:
  bool is_ours(Op op) const { return of_loop_ ? op == Op::Break || op == Op::Continue : op == Op::Return; }

  void set(Builder& builder, ValueId& variable, const char* name, ValueId value, ValueId initial) {
    if (!variable) {
      Builder aside(module_, builder.add_block());
      variable = aside.variable(name, module_[value].type, initial);
    }
    builder.store(variable, value);
  }

  void replace(Builder& builder, const Value& jump) {
    if (!jump.operands.empty()) set(builder, result, "result", jump.operands[0], {});
    if (jump.op == Op::Break) set(builder, looping, "looping", builder.boolean(false), builder.boolean(true));
    set(builder, running, "running", builder.boolean(false), builder.boolean(true));
  }

  Module& module_;
  const Uniformity& uniformity_;
  bool of_loop_;
};

/// Puts what `build` makes at the start of the block.
void prepend(Builder& builder, BlockId block, const std::function<void()>& build) {
  const std::vector<ValueId> rest = std::exchange(builder.module[block].values, {});
  builder.within(block, build);
  builder.module[block].values.append_range(rest);
}

void flag_loop(Builder& builder, const Value& loop, const Uniformity& uniformity) {
  Module& module = builder.module;
  Flags flags(module, uniformity, true);
  if (!flags.replace_in(loop.blocks[0])) return;
  prepend(builder, loop.blocks[0], [&] {
    if (flags.looping) builder.branch(builder.load(flags.looping), {}, [&] { builder.jump(Op::Break); });
    module[builder.block].values.push_back(flags.running);
  });
  if (!flags.looping) return;
  module[builder.block].values.push_back(flags.looping);
  std::vector<ValueId> step = std::exchange(module[loop.blocks[1]].values, {});
  if (step.empty()) return;
  builder.within(loop.blocks[1], [&] {
    builder.branch(builder.load(flags.looping), [&] { module[builder.block].values = std::move(step); });
  });
}

void flag_function(Module& module, FunctionId function, const Uniformity& uniformity) {
  Builder builder(module, module[function].body);
  Flags flags(module, uniformity, false);
  if (!flags.replace_in(builder.block)) return;
  std::vector<ValueId>& body = module[builder.block].values;
  body.insert(body.begin(), flags.running);
  if (!flags.result) return;
  body.insert(body.begin(), flags.result);
  builder.jump(Op::Return, builder.load(flags.result));
}

}  // namespace

void replace_divergent_jumps(Module& module, Meeting kind, const UniformityOptions& rules) {
  const Meetings meetings(module, kind);
  if (!meetings.in(module.entry)) return;
  Uniformity uniformity(module, rules);
  std::vector<FunctionId> functions = reached_functions(module, module.entry);
  std::erase_if(functions, [&](FunctionId function) {
    bool parted = false;
    walk(module, module[function].body, [&](ValueId id) { parted |= meetings.at(id) && uniformity.diverges(id); });
    return !parted;
  });
  if (functions.empty()) return;

  for (const FunctionId function : functions) lift_returns(module, function, uniformity);
  uniformity = Uniformity(module, rules);
  for (const FunctionId function : functions) {
    rewrite(module, function, [&](Builder& builder, ValueId id) {
      if (module[id].op == Op::Loop && meetings.at(id)) flag_loop(builder, module[id], uniformity);
      return id;
    });
    flag_function(module, function, uniformity);
  }
}

}  // namespace spate::passes
