#include "spate/compiler/passes/leave_loops_at_the_bottom.hpp"

#include <utility>

#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {
namespace {

using ir::Builder;
using ir::Op;
using ir::ValueId;

/// The loops inside this one have been reshaped already, so every jump that is left outside them is its own.
class LoopReshaper {
 public:
  LoopReshaper(Builder& outside, ir::TypeId result_type)
      : outside_(outside),
        module_(outside.module),
        leaving_(flag("leaving")),
        skipping_(flag("skipping")),
        returning_(flag("returning")) {
    if (module_[result_type].kind != ir::TypeKind::Void) result_ = outside.variable("result", result_type);
  }

  void reshape(ValueId loop) {
    const auto [body, step] = module_[loop].blocks;
    replace_jumps(body);
    Builder end(module_, body);
    const ValueId leaving = end.load(leaving_);
    const ValueId next = end.branch(end.op(Op::Not, {leaving}), [&] { end.store(skipping_, end.boolean(false)); });
    module_[module_[next].blocks[0]].values.append_range(std::exchange(module_[step].values, {}));
    end.branch(leaving, [&] { end.jump(Op::Break); });

    module_[outside_.block].values.push_back(loop);
    if (!returns_) return;
    const auto give_result = [&] { outside_.jump(Op::Return, result_ ? outside_.load(result_) : ValueId{}); };
    if (breaks_) {
      outside_.branch(outside_.load(returning_), give_result);
    } else {
      give_result();
    }
  }

 private:
  ValueId flag(std::string name) { return outside_.variable(std::move(name), module_.types.scalar(Scalar::Bool)); }

  /// Gives whether the block held any.
  bool replace_jumps(ir::BlockId block) {
    Builder builder(module_, block);
    bool any = false;
    bool needs_guard = false;
    for (const ValueId id : std::exchange(module_[block].values, {})) {
      if (std::exchange(needs_guard, false)) {
        builder.block = module_[builder.branch(builder.load(skipping_), {})].blocks[1];
      }
      const ir::Value& value = module_[id];
      if (info(value.op).is(ir::kJump)) {
        note_jump(builder, value);
        return true;
      }
      module_[builder.block].values.push_back(id);
      if (value.op != Op::If) continue;
      for (const ir::BlockId side : value.blocks) needs_guard |= replace_jumps(side);
      any |= needs_guard;
    }
    return any;
  }

  void note_jump(Builder& builder, const ir::Value& jump) {
    const ValueId yes = builder.boolean(true);
    builder.store(skipping_, yes);
    if (jump.op != Op::Continue) builder.store(leaving_, yes);
    if (jump.op == Op::Return) builder.store(returning_, yes);
    if (!jump.operands.empty()) builder.store(result_, jump.operands[0]);
    breaks_ |= jump.op == Op::Break;
    returns_ |= jump.op == Op::Return;
  }

  Builder& outside_;
  ir::Module& module_;
  ValueId leaving_;
  ValueId skipping_;
  ValueId returning_;
  ValueId result_;
  bool breaks_ = false;
  bool returns_ = false;
};

}  // namespace

void leave_loops_at_the_bottom(ir::Module& module) {
  for (const ir::FunctionId function : ir::reached_functions(module, module.entry)) {
    ir::rewrite(module, function, [&](Builder& builder, ValueId id) {
      if (module[id].op != Op::Loop) return id;
      LoopReshaper(builder, module[function].result).reshape(id);
      return ValueId{};
    });
  }
}

}  // namespace spate::passes
