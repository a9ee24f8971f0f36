#include <set>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/access_by_scalars.hpp"
#include "spate/compiler/passes/add_element_offsets.hpp"
#include "spate/compiler/passes/emulate_subgroups.hpp"
#include "spate/compiler/passes/flatten_workgroup.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/lower_runs.hpp"
#include "spate/compiler/passes/pack_narrow_uniforms.hpp"
#include "spate/compiler/passes/read_dynamic_uniforms.hpp"
#include "spate/compiler/passes/relax_atomic_loads.hpp"
#include "spate/compiler/passes/retype.hpp"
#include "spate/compiler/passes/share_bindings.hpp"
#include "spate/compiler/passes/split_grid.hpp"
#include "spate/compiler/passes/widen_narrow_integers.hpp"
#include "spate/compiler/targets/common/pipeline.hpp"
#include "spate/compiler/targets/common/requirements.hpp"

namespace spate::targets {
namespace {

using ir::Module;
using ir::Space;

bool holds_narrow_integers(const Module& module, ir::TypeId type) {
  return module.types.holds_scalar(type, Scalar::U8) || module.types.holds_scalar(type, Scalar::U16);
}

/// A buffer that is only read is bound as read-only, however it was declared.
void drop_idle_write_access(Module& module) {
  const std::vector<ir::GlobalUse> uses = ir::global_uses(module, module.entry);
  for (uint32_t i = 0; i < uses.size(); ++i) {
    if (!uses[i].writes && !uses[i].atomic) module[ir::GlobalId{i}].writable = false;
  }
}

/// A scalar by which every element of a view with this alignment can be reached.
Scalar unit_for(const Module& module, ir::TypeId element, uint32_t alignment) {
  if (const auto only = passes::only_scalar(module, element)) return *only;
  if (alignment >= 4) return Scalar::U32;
  return module.types.holds_scalar(element, Scalar::U8) ? Scalar::U8 : Scalar::U16;
}

/// Besides the unaligned views: an element offset can't reach a struct that lies off a multiple of its stride.
void split_unaligned_elements(Module& module, const EmitOptions& options, bool offsets) {
  for (const ir::GlobalId id : passes::used_globals(module, Space::Buffer)) {
    const ir::TypeId element = module[module[id].type].element;
    const uint32_t alignment = passes::is_among(module[id], options.unaligned_buffers)
                                   ? bytes_of(module.types.first_scalar(element))
                                   : module.types.alignment_of(element);
    if (alignment < (offsets ? module.types.stride_of(element) : module.types.alignment_of(element))) {
      passes::access_by_scalars(module, id, unit_for(module, element, alignment));
    }
  }
}

/// One narrow integer that the target lacks takes the other with it.
bool lacks_its_narrow_integers(const Module& module, Target target, const AllowedFeatures& allowed) {
  for (ir::TypeId id{0}; id.index < module.types.size(); ++id.index) {
    if (!module[id].is_scalar_or_vector() || !holds_narrow_integers(module, id)) continue;
    if (target == Target::Wgsl || !(module[id].scalar == Scalar::U8 ? allowed.storage8 : allowed.storage16))
      return true;
  }
  return false;
}

/// Portable SPIR-V and WGSL have no float atomics. WGSL also has no narrow integers, and declares whole arrays atomic.
void keep_awkward_memory_in_words(Module& module, Target target, const AllowedFeatures& allowed) {
  std::vector<bool> awkward(module.globals.size());
  ir::walk(module, [&](ir::ValueId id) {
    const ir::Value& value = module[id];
    if (!info(value.op).is(ir::kAtomic)) return;
    const ir::GlobalId global = module[ir::root_of(module, value.operands[0])].global();
    const ir::Type& type = module[module[global].type];
    const bool plain = type.kind == ir::TypeKind::Scalar || type.element == value.type;
    if (module[value.type].scalar == Scalar::F32 || (target == Target::Wgsl && !plain)) awkward[global.index] = true;
  });
  const bool widens = lacks_its_narrow_integers(module, target, allowed);
  for (const ir::GlobalId id : passes::used_globals(module, Space::Buffer)) {
    if (widens && holds_narrow_integers(module, module[id].type)) awkward[id.index] = true;
    if (!allowed.storage16 && module.types.holds_scalar(module[id].type, Scalar::F16)) awkward[id.index] = true;
  }
  for (uint32_t i = 0; i < awkward.size(); ++i) {
    if (awkward[i]) passes::access_by_scalars(module, {i}, Scalar::U32);
  }
}

/// In WGSL a store to a component may rewrite its whole vector, and so undo another invocation's store to the next.
void split_vectors_stored_in_parts(Module& module) {
  std::set<ir::GlobalId> split;
  ir::walk(module, [&](ir::ValueId id) {
    if (module[id].op != ir::Op::Store) return;
    const ir::Value& place = module[module[id].operands[0]];
    if (place.op != ir::Op::Element || module[place.type].space == Space::Function) return;
    if (module[module.type_of(place.operands[0]).element].kind != ir::TypeKind::Vector) return;
    split.insert(module[ir::root_of(module, place.operands[0])].global());
  });
  for (const ir::GlobalId id : split) passes::access_by_scalars(module, id, unit_for(module, module[id].type, 4));
}

void emulate_subgroups_for(Module& module, const EmitOptions& options) {
  const uint32_t needed = needed_subgroup_size(module);
  if (options.features.subgroups) {
    return passes::emulate_subgroups(module, {.needed = needed, .device = options.device_subgroup_size});
  }
  try {
    constexpr uint32_t kUsualSize = 32;
    passes::emulate_subgroups(module, {.needed = needed != 0 ? needed : kUsualSize});
  } catch (const SourceError& error) {
    Diagnostic refusal = error.diagnostic();
    refusal.message =
        "this needs the feature `subgroups`, which the options rule out; it can't be emulated, because part of a "
        "subgroup may skip it";
    refusal.help = "allow the feature, or let all of a subgroup reach this together";
    throw SourceError(std::move(refusal));
  }
}

/// Through wgpu, NVIDIA's driver loses what is stored in an array of bools in workgroup memory.
void keep_shared_bools_in_words(Module& module) {
  for (const ir::GlobalId id : passes::used_globals(module, ir::Space::Workgroup)) {
    const ir::TypeId type = module[id].type;
    if (passes::replace_scalar(module.types, type, Scalar::Bool, Scalar::U32) == type) continue;
    passes::retype_global(module, id, Scalar::Bool, Scalar::U32);
  }
}

}  // namespace

bool emulates_subgroups(const Module& module, const EmitOptions& options) {
  if (!options.features.subgroups) return true;
  const uint32_t needed = options.device_subgroup_size == 0 ? 0 : needed_subgroup_size(module);
  return needed != 0 && needed != options.device_subgroup_size;
}

void legalize_runs(Module& module, Target target, const EmitOptions& options) {
  const bool bound = binds_buffers(target, options);
  passes::RunOptions runs{.casts_buffers = !bound,
                          .casts_workgroup_memory = target == Target::Cuda,
                          .stores_components = target != Target::Wgsl,
                          .narrow_buffers = options.narrow_buffers};
  runs.narrow_buffers.append_range(options.unaligned_buffers);
  if (bound) {
    // Views that share a binding are cheapest when they keep one type.
    for (const std::vector<uint32_t>& set : options.shared_bindings) runs.narrow_buffers.append_range(set);
  }
  passes::lower_runs(module, runs);
}

void legalize_interface(Module& module, Target target, const EmitOptions& options) {
  const bool bound = binds_buffers(target, options);
  const bool shader = target != Target::Cuda;
  const bool offsets = bound && !options.plain_interface;
  // The host evaluates the grid, from the parameters as they were declared.
  module.grid = module.guard = {};
  passes::relax_atomic_loads(module,
                             shader ? std::span(options.shared_bindings) : std::span<const std::vector<uint32_t>>());
  drop_idle_write_access(module);
  run_passes(
      module, options,
      {
          {"emulate_subgroups", [&](Module& m) { emulate_subgroups_for(m, options); },
           emulates_subgroups(module, options)},
          {"flatten_workgroup", passes::flatten_workgroup, shader},
          {"split_grid", passes::split_grid, options.split_grid},
          {"read_dynamic_uniforms", [&](Module& m) { passes::read_dynamic_uniforms(m, options.dynamic_uniforms); },
           !options.dynamic_uniforms.empty()},
          {"pack_narrow_uniforms", passes::pack_narrow_uniforms, shader},
          {"split_unaligned_elements", [&](Module& m) { split_unaligned_elements(m, options, offsets); }},
          {"add_element_offsets", passes::add_element_offsets, offsets},
          {"share_bindings", [&](Module& m) { passes::share_bindings(m, options.shared_bindings); },
           bound && !options.shared_bindings.empty()},
          {"keep_shared_bools_in_words", keep_shared_bools_in_words, shader},
          {"keep_awkward_memory_in_words",
           [&](Module& m) { keep_awkward_memory_in_words(m, target, options.features); }, shader},
          {"split_vectors_stored_in_parts", split_vectors_stored_in_parts, target == Target::Wgsl},
      });
  // The passes above may have made narrow integers of their own.
  run_passes(module, options,
             {{"widen_narrow_integers", passes::widen_narrow_integers,
               shader && lacks_its_narrow_integers(module, target, options.features)}});
}

}  // namespace spate::targets
