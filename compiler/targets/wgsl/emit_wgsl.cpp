#include "spate/compiler/targets/wgsl/emit_wgsl.hpp"

#include <algorithm>
#include <utility>

#include "spate/compiler/passes/converge_barriers.hpp"
#include "spate/compiler/passes/emulate_f16.hpp"
#include "spate/compiler/passes/emulate_int64.hpp"
#include "spate/compiler/passes/expand_builtins.hpp"
#include "spate/compiler/passes/hide_faulty_constants.hpp"
#include "spate/compiler/passes/lower_bf16.hpp"
#include "spate/compiler/passes/lower_matrices.hpp"
#include "spate/compiler/passes/pin_semantics.hpp"
#include "spate/compiler/passes/simplify.hpp"
#include "spate/compiler/targets/common/requirements.hpp"
#include "spate/compiler/targets/wgsl/limits.hpp"
#include "spate/compiler/targets/wgsl/printer.hpp"

namespace spate::targets {
namespace {

using ir::Module;
using ir::Op;
using ir::ValueId;

/// WGSL copies no array of atomics whole.
void copy_atomic_arrays_by_element(Module& module) {
  const std::vector<ir::GlobalUse> uses = ir::global_uses(module, module.entry);
  if (std::ranges::none_of(uses, &ir::GlobalUse::atomic)) return;
  ir::rewrite(module, [&](ir::Builder& builder, ValueId id) {
    const ir::Value& value = module[id];
    if ((value.op != Op::Load && value.op != Op::Store) || module[value.operands[0]].op != Op::Global) return id;
    const ir::GlobalId global = module[value.operands[0]].global();
    const ir::Type& type = module[module[global].type];
    if (!uses[global.index].atomic || type.kind != ir::TypeKind::Array) return id;
    std::vector<ValueId> elements;
    for (uint32_t i = 0; i < type.count; ++i) {
      const ValueId place = builder.element(value.operands[0], builder.u32(i));
      if (value.op == Op::Load) elements.push_back(builder.load(place));
      if (value.op == Op::Store) builder.store(place, builder.extract(value.operands[1], i));
    }
    return value.op == Op::Load ? builder.construct(value.type, std::move(elements)) : ValueId{};
  });
}

}  // namespace

Program emit_wgsl(Module module, const EmitOptions& options) {
  wgsl::PrintOptions printing{.browser = options.browser};
  const bool tiled = passes::uses_tiles(module);
  const ir::ValidModule legal = legalize(
      std::move(module), options,
      {
          {"lower_tiles", [&](Module& m) { passes::lower_tiles(m, tile_options(options)); }, tiled},
          {"lower_matrices", [](Module& m) { passes::lower_matrices(m, {needed_subgroup_size(m)}); }},
          {"simplify", passes::simplify},
          {"lower_runs", [&](Module& m) { legalize_runs(m, Target::Wgsl, options); }},
          {"lower_bf16", passes::lower_bf16},
          {"emulate_f16", passes::emulate_f16, !options.features.f16},
          {"legalize_interface", [&](Module& m) { legalize_interface(m, Target::Wgsl, options); }},
          {"expand_builtins", [&](Module& m) { passes::expand_builtins(m, builtins_that_shaders_lack(options)); }},
          {"pin_semantics", [](Module& m) { passes::pin_semantics(m, Target::Wgsl); }},
          {"emulate_int64", passes::emulate_int64},
          {"copy_atomic_arrays_by_element", copy_atomic_arrays_by_element},
          {"simplify", passes::simplify},
          {"converge_barriers", [&](Module& m) { printing.broadcast = passes::converge_barriers(m); }},
          {"hide_faulty_constants", passes::hide_faulty_constants},
      });
  wgsl::check_limits(*legal, options.browser);

  const Interface interface = lay_out(*legal, Target::Wgsl, options);
  Program program = interface.program;
  program.entry_point = wgsl::kEntryPoint;
  program.code = wgsl::Printer(legal, interface, printing).print();
  join_split_uniforms(program.fields);
  return program;
}

}  // namespace spate::targets
