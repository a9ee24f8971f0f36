#include "spate/compiler/targets/wgsl/fences.hpp"

#include "spate/compiler/ir/walk.hpp"

namespace spate::targets::wgsl {
namespace {

using ir::Op;

/// Which orders of accesses and barriers a stretch of code may hold.
struct FenceTrace {
  bool access = false;
  bool barrier = false;
  bool access_then_barrier = false;
  bool barrier_then_access = false;
  bool barrier_between = false;

  void append(const FenceTrace& next) {
    barrier_between |=
        next.barrier_between || (access_then_barrier && next.access) || (access && next.barrier_then_access);
    access_then_barrier |= next.access_then_barrier || (access && next.barrier);
    barrier_then_access |= next.barrier_then_access || (barrier && next.access);
    access |= next.access;
    barrier |= next.barrier;
  }
};

FenceTrace trace_of(const ir::Module& module, ir::BlockId block, const std::vector<FenceTrace>& functions) {
  FenceTrace trace;
  for (const ir::ValueId id : module[block].values) {
    const ir::Value& value = module[id];
    if (value.op == Op::If || value.op == Op::Loop) {
      FenceTrace inner = trace_of(module, value.blocks[0], functions);
      inner.append(trace_of(module, value.blocks[1], functions));
      trace.append(inner);
      if (value.op == Op::Loop) trace.append(inner);
    } else if (value.op == Op::Call) {
      trace.append(functions[value.callee().index]);
    } else if (value.op == Op::Load || value.op == Op::Store || ir::info(value.op).is(ir::kAtomic)) {
      const bool in_buffer = module.type_of(value.operands[0]).space == ir::Space::Buffer;
      trace.append({.access = in_buffer && module[module[ir::root_of(module, value.operands[0])].global()].writable});
    } else {
      trace.append({.barrier = value.op == Op::Barrier});
    }
  }
  return trace;
}

}  // namespace

bool barriers_order_buffers(const ir::Module& module) {
  std::vector<FenceTrace> functions(module.functions.size());
  for (const ir::FunctionId function : ir::reached_functions(module, module.entry)) {
    functions[function.index] = trace_of(module, module[function].body, functions);
  }
  return functions[module.entry.index].barrier_between;
}

}  // namespace spate::targets::wgsl
