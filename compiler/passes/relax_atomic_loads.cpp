#include "spate/compiler/passes/relax_atomic_loads.hpp"

#include <algorithm>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"

namespace spate::passes {

void relax_atomic_loads(ir::Module& module, std::span<const std::vector<uint32_t>> overlapping) {
  const std::vector<ir::GlobalUse> uses = ir::global_uses(module, module.entry);
  const std::vector<ir::GlobalId> buffers = used_globals(module, ir::Space::Buffer);
  const auto can_change = [&](ir::GlobalId read) {
    return std::ranges::any_of(buffers, [&](ir::GlobalId other) {
      const auto holds_both = [&](const auto& set) {
        return is_among(module[read], set) && is_among(module[other], set);
      };
      return uses[other.index].writes && (other == read || std::ranges::any_of(overlapping, holds_both));
    });
  };
  ir::walk(module, [&](ir::ValueId id) {
    ir::Value& value = module[id];
    if (value.op != ir::Op::AtomicLoad || module.type_of(value.operands[0]).space != ir::Space::Buffer) return;
    if (!can_change(module[ir::root_of(module, value.operands[0])].global())) value.op = ir::Op::Load;
  });
}

}  // namespace spate::passes
