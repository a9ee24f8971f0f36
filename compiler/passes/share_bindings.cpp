#include "spate/compiler/passes/share_bindings.hpp"

#include <algorithm>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/access_by_scalars.hpp"
#include "spate/compiler/passes/globals.hpp"

namespace spate::passes {
namespace {

/// Views of one scalar, such as f32 and vec4f, keep it. That spares their bitcasts, and narrow stores their atomics.
Scalar common_scalar(const ir::Module& module, std::span<const ir::GlobalId> views) {
  const std::optional<Scalar> first = only_scalar(module, module[views[0]].type);
  const bool agree =
      std::ranges::all_of(views, [&](ir::GlobalId view) { return only_scalar(module, module[view].type) == first; });
  return first && agree ? *first : Scalar::U32;
}

void merge(ir::Module& module, std::span<const ir::GlobalId> views) {
  ir::Global& kept = module[views[0]];
  if (std::ranges::any_of(views, [&](ir::GlobalId view) { return module[view].type != kept.type; })) {
    const Scalar scalar = common_scalar(module, views);
    for (const ir::GlobalId view : views) access_by_scalars(module, view, scalar);
  }
  for (const ir::GlobalId view : views.subspan(1)) {
    kept.name += "_" + module[view].name;
    kept.writable |= module[view].writable;
    kept.parameters.append_range(module[view].parameters);
  }
  std::ranges::sort(kept.parameters);
  module[kept.pointer].name = kept.name;
  ir::walk(module, [&](ir::ValueId id) {
    for (ir::ValueId& operand : module[id].operands) {
      const ir::Value& used = module[operand];
      if (used.op == ir::Op::Global && std::ranges::contains(views, used.global())) operand = kept.pointer;
    }
  });
}

}  // namespace

void share_bindings(ir::Module& module, std::span<const std::vector<uint32_t>> sets) {
  for (const std::vector<uint32_t>& set : sets) {
    std::vector<ir::GlobalId> views = used_globals(module, ir::Space::Buffer);
    std::erase_if(views, [&](ir::GlobalId id) { return !is_among(module[id], set); });
    if (views.size() > 1) merge(module, views);
  }
}

}  // namespace spate::passes
