#include "spate/compiler/targets/text/effects.hpp"

#include <algorithm>

#include "spate/compiler/ir/walk.hpp"

namespace spate::targets::text {

using ir::Op;

Effects::Effects(const ir::Module& module) : module_(module), of_function_(module.functions.size()) {
  for (const ir::FunctionId function : ir::reached_functions(module, module.entry)) {
    Effect& effect = of_function_[function.index];
    ir::walk(module, module[function].body, [&](ir::ValueId id) { effect = std::max(effect, of(module[id])); });
  }
}

Effect Effects::of(const ir::Value& value) const {
  if (value.op == Op::Call) return of_function_[value.callee().index];
  if (value.op == Op::Load || value.op == Op::Store) {
    const ir::Space space = module_.type_of(value.operands[0]).space;
    if (space == ir::Space::Function || space == ir::Space::Uniform) return Effect::None;
    return value.op == Op::Load ? Effect::ReadsMemory : Effect::Ordered;
  }
  const ir::OpInfo& about = ir::info(value.op);
  return about.is(ir::kAtomic) || about.is(ir::kTogether) ? Effect::Ordered : Effect::None;
}

}  // namespace spate::targets::text
