#include "spate/compiler/passes/meetings.hpp"

#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {

using ir::Op;

Meetings::Meetings(const ir::Module& module, Meeting kind)
    : instructions_(module.values.size()), functions_(module.functions.size()) {
  for (const ir::FunctionId function : ir::reached_functions(module, module.entry)) {
    functions_[function.index] = mark(module, kind, module[function].body);
  }
}

bool Meetings::mark(const ir::Module& module, Meeting kind, ir::BlockId block) {
  bool found = false;
  for (const ir::ValueId id : module[block].values) {
    const ir::Value& value = module[id];
    bool meets = kind == Meeting::Workgroup ? value.op == Op::Barrier : ir::info(value.op).is(ir::kCollective);
    meets |= value.op == Op::Call && in(value.callee());
    for (const ir::BlockId inner : value.blocks) meets |= inner && mark(module, kind, inner);
    instructions_[id.index] = meets;
    found |= meets;
  }
  return found;
}

std::optional<bool> loop_goes_on_when(const ir::Module& module, ir::ValueId instruction) {
  const ir::Value& value = module[instruction];
  if (value.op != Op::If) return std::nullopt;
  const std::vector<ir::ValueId>& then = module[value.blocks[0]].values;
  const std::vector<ir::ValueId>& otherwise = module[value.blocks[1]].values;
  if (then.size() + otherwise.size() != 1) return std::nullopt;
  return module[then.empty() ? otherwise[0] : then[0]].op == Op::Break ? std::optional(then.empty()) : std::nullopt;
}

}  // namespace spate::passes
