#include "spate/compiler/frontends/spirv/fences.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/frontends/spirv/effects.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::spirv_frontend {
namespace {

constexpr uint64_t kOrderingSemantics = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
                                        SpvMemorySemanticsAcquireReleaseMask |
                                        SpvMemorySemanticsSequentiallyConsistentMask;

/// Whether a barrier does the fence's work within the workgroup: just before it, or after it and before any atomic.
bool is_served_by_barrier(std::span<const Instruction* const> code, size_t at) {
  const auto next = std::ranges::find_if(code.subspan(at), [](const Instruction* one) {
    return one->op == SpvOpControlBarrier || one->op == SpvOpFunctionCall || is_atomic(one->op);
  });
  while (at > 0 && code[at]->op == SpvOpMemoryBarrier) --at;
  return code[at]->op == SpvOpControlBarrier || (next != code.end() && (*next)->op == SpvOpControlBarrier);
}

/// How invocations could tell each other things.
struct Traffic {
  std::set<ir::ValueId> carriers;  ///< The globals with both plain stores and plain loads.
  std::set<ir::Space> signals;     ///< Where there are atomic operations whose results are used.
};

Traffic traffic_of(const ir::Module& module) {
  Traffic traffic;
  std::set<ir::ValueId> loaded;
  ir::walk(module, [&](ir::ValueId id) {
    const ir::Value& value = module[id];
    if (value.op == ir::Op::Load) loaded.insert(ir::root_of(module, value.operands[0]));
    if (value.op == ir::Op::Store) traffic.carriers.insert(ir::root_of(module, value.operands[0]));
    for (const ir::ValueId operand : value.operands) {
      if (ir::info(module[operand].op).is(ir::kAtomic)) {
        traffic.signals.insert(module.type_of(module[operand].operands[0]).space);
      }
    }
  });
  std::erase_if(traffic.carriers,
                [&](ir::ValueId root) { return module[root].op != ir::Op::Global || !loaded.contains(root); });
  return traffic;
}

}  // namespace

void Fences::note(std::span<const Instruction* const> code, size_t at, Span span) {
  const Instruction& instruction = *code[at];
  const bool is_fence = instruction.op == SpvOpMemoryBarrier;
  if (!is_fence && instruction.op != SpvOpControlBarrier && !is_atomic(instruction.op)) return;
  const uint64_t scope = binary_.constant(instruction[is_fence ? 0 : 1]).value_or(SpvScopeDevice);
  const uint64_t semantics = binary_.constant(instruction[is_fence ? 1 : 2]).value_or(UINT32_MAX);
  if ((semantics & kOrderingSemantics) == 0) return;
  fences_.push_back({.span = span,
                     .orders_workgroup_memory = (semantics & SpvMemorySemanticsWorkgroupMemoryMask) != 0,
                     .orders_buffers = (semantics & SpvMemorySemanticsUniformMemoryMask) != 0,
                     .reaches_device = scope == SpvScopeDevice || scope == SpvScopeQueueFamily,
                     .has_barrier = !is_atomic(instruction.op) && is_served_by_barrier(code, at)});
}

void Fences::check(const ir::Module& module, const std::set<ir::ValueId>& coherent, Diagnostics& diagnostics) const {
  if (fences_.empty()) return;
  const Traffic traffic = traffic_of(module);
  if (traffic.signals.empty()) return;
  for (const Fence& fence : fences_) {
    for (const ir::ValueId carrier : traffic.carriers) {
      const bool is_buffer = module.type_of(carrier).space == ir::Space::Buffer;
      if (!(is_buffer ? fence.orders_buffers : fence.orders_workgroup_memory)) continue;
      const bool far =
          fence.reaches_device && coherent.contains(carrier) && traffic.signals.contains(ir::Space::Buffer);
      if (!far && fence.has_barrier) continue;
      diagnostics.report(
          {.span = fence.span,
           .message = fmt::format("passing {:?} between {} with a memory barrier and an atomic is not supported",
                                  module[carrier].name, far ? "workgroups" : "invocations"),
           .help = far ? "read it in a second dispatch" : "use a barrier with group sync"});
      return;
    }
  }
}

}  // namespace spate::spirv_frontend
