#include <algorithm>
#include <set>
#include <utility>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/simplify.hpp"
#include "spate/compiler/passes/tiles/code.hpp"
#include "spate/compiler/passes/tiles/lower_tiles.hpp"
#include "spate/compiler/passes/tiles/uses.hpp"

namespace spate::passes {
namespace {

using namespace ir;

/// Calls that nest can double the code at each level.
constexpr uint32_t kMostInstructions = 1U << 20;

/// Leaves a function one return, at its end. The body runs once in a loop, which the other returns break out of.
class SingleExit {
 public:
  SingleExit(Module& module, Function& function) : module_(module), function_(function) {}

  void run() {
    const BlockId body = function_.body;
    bool early = false;
    walk(module_, body,
         [&](ValueId id) { early |= module_[id].op == Op::Return && id != module_[body].values.back(); });
    if (!early) return;

    Builder builder(module_);
    builder.block = function_.body = builder.add_block();
    if (module_[function_.result].kind != TypeKind::Void) result_ = builder.variable("result", function_.result);
    returned_ = builder.variable("returned", module_.types.scalar(Scalar::Bool));
    break_at_returns(body);
    builder.within(body, [&] {
      if (!builder.ended()) builder.jump(Op::Break);
    });
    builder.append({.op = Op::Loop, .type = module_.types.none(), .blocks = {body, builder.add_block()}});
    builder.jump(Op::Return, result_ ? builder.load(result_) : ValueId{});
  }

 private:
  /// Whether the block held any.
  bool break_at_returns(BlockId block) {
    Builder builder(module_, block);
    bool any = false;
    for (const ValueId id : std::exchange(module_[block].values, {})) {
      const Value& value = module_[id];
      if (value.op == Op::Return) {
        if (result_) builder.store(result_, value.operands[0]);
        builder.store(returned_, builder.boolean(true));
        builder.jump(Op::Break);
        return true;
      }
      module_[block].values.push_back(id);
      bool nested = false;
      for (const BlockId inner : value.blocks) nested |= inner && break_at_returns(inner);
      if (nested && value.op == Op::Loop) builder.branch(builder.load(returned_), [&] { builder.jump(Op::Break); });
      any |= nested;
    }
    return any;
  }

  Module& module_;
  Function& function_;
  ValueId result_;
  ValueId returned_;
};

ValueId inline_call(Builder& builder, const Value& call) {
  const Module& module = builder.module;
  const Function& callee = module[call.callee()];
  tiles::Copier copier(builder);
  for (size_t i = 0; i < call.operands.size(); ++i) copier.replace(callee.parameters[i], call.operands[i]);
  for (const ValueId id : module[callee.body].values) {
    if (module[id].op == Op::Return) return module[id].operands.empty() ? ValueId{} : copier[module[id].operands[0]];
    copier.copy(id);
  }
  // A function with a result that has no return never ends.
  return module[call.type].kind == TypeKind::Void ? ValueId{} : builder.zero(call.type);
}

}  // namespace

bool uses_tiles(const Module& module) {
  bool any = false;
  walk(module, [&](ValueId id) { any |= tiles::touches_tiles(module, id); });
  return any;
}

void inline_tile_functions(Module& module) {
  std::set<FunctionId> inlined;
  for (const FunctionId id : reached_functions(module, module.entry)) {
    rewrite(module, id, [&](Builder& builder, ValueId call) {
      if (module[call].op != Op::Call || !inlined.contains(module[call].callee())) return call;
      if (module.values.size() > kMostInstructions) {
        throw SourceError({.span = module[call].span,
                           .message = "the kernel grows too large when its functions on tiles are inlined",
                           .help = "call them from a loop, in place of many times over"});
      }
      return inline_call(builder, module[call]);
    });
    Function& function = module[id];
    bool holds =
        std::ranges::any_of(function.parameters, [&](ValueId given) { return tiles::touches_tiles(module, given); });
    walk(module, function.body, [&](ValueId value) { holds |= tiles::touches_tiles(module, value); });
    if (!holds || id == module.entry) continue;
    SingleExit(module, function).run();
    inlined.insert(id);
  }
  simplify(module);
}

}  // namespace spate::passes
