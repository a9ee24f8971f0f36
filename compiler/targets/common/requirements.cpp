#include "spate/compiler/targets/common/requirements.hpp"

#include <algorithm>
#include <set>

#include "spate/compiler/ir/walk.hpp"

namespace spate::targets {
namespace {

void add_features_of(const ir::Module& module, ir::TypeId id, Features& features) {
  const ir::Type& type = module[id];
  if (type.kind == ir::TypeKind::Void) return;
  const bool is_pointer = type.kind == ir::TypeKind::Pointer;
  const auto holds = [&](Scalar scalar) { return module.types.holds_scalar(is_pointer ? type.element : id, scalar); };
  if (holds(Scalar::F16)) features.add(Feature::F16);
  if (holds(Scalar::U16) || (is_pointer && type.space == ir::Space::Buffer && holds(Scalar::F16))) {
    features.add(Feature::Storage16);
  }
  if (holds(Scalar::U8)) features.add(Feature::Storage8);
  if (holds(Scalar::I64) || holds(Scalar::U64)) features.add(Feature::Int64);
}

}  // namespace

uint32_t needed_subgroup_size(const ir::Module& module) {
  if (module.attributes.subgroup_size != 0) return module.attributes.subgroup_size;
  bool shuffles = false;
  bool asks = false;
  ir::walk(module, [&](ir::ValueId id) {
    const ir::Op op = module[id].op;
    shuffles |= op == ir::Op::SubgroupShuffle || op == ir::Op::SubgroupShuffleXor;
    asks |= op == ir::Op::SubgroupSize;
  });
  return shuffles && !asks ? 32 : 0;
}

Requirements derive_requirements(const ir::Module& module) {
  Requirements needs{.subgroup_size = needed_subgroup_size(module)};
  std::set<ir::TypeId> types;
  for (const ir::FunctionId function : ir::reached_functions(module, module.entry)) {
    for (const ir::ValueId parameter : module[function].parameters) types.insert(module[parameter].type);
  }
  ir::walk(module, [&](ir::ValueId id) {
    const ir::Value& value = module[id];
    if (info(value.op).is(ir::kSubgroup)) needs.features.add(Feature::Subgroups);
    types.insert(value.type);
    for (const ir::ValueId operand : value.operands) types.insert(module[operand].type);
  });
  for (const ir::TypeId type : types) add_features_of(module, type, needs.features);

  const std::vector<ir::GlobalUse> uses = ir::global_uses(module, module.entry);
  uint64_t workgroup_bytes = 0;
  for (uint32_t i = 0; i < uses.size(); ++i) {
    const ir::Global& global = module[ir::GlobalId{i}];
    if (!uses[i].used()) continue;
    if (global.space == ir::Space::Buffer) ++needs.buffers;
    // WebGPU counts each variable in whole steps of 16 bytes, which covers any driver's padding.
    if (global.space == ir::Space::Workgroup) workgroup_bytes += (module.types.size_of(global.type) + 15) / 16 * 16;
  }
  needs.workgroup_bytes = static_cast<uint32_t>(std::min<uint64_t>(workgroup_bytes, UINT32_MAX));
  return needs;
}

}  // namespace spate::targets
