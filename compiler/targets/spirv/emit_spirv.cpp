#include "spate/compiler/targets/spirv/emit_spirv.hpp"

#include <utility>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/emulate_f16.hpp"
#include "spate/compiler/passes/emulate_int64.hpp"
#include "spate/compiler/passes/expand_builtins.hpp"
#include "spate/compiler/passes/leave_loops_at_the_bottom.hpp"
#include "spate/compiler/passes/lower_bf16.hpp"
#include "spate/compiler/passes/lower_matrices.hpp"
#include "spate/compiler/passes/pin_semantics.hpp"
#include "spate/compiler/passes/simplify.hpp"
#include "spate/compiler/targets/common/pipeline.hpp"
#include "spate/compiler/targets/common/requirements.hpp"
#include "spate/compiler/targets/spirv/matrix_units.hpp"
#include "spate/compiler/targets/spirv/printer.hpp"
#include "spate/compiler/targets/spirv/tools.hpp"
#include "spate/compiler/targets/spirv/without_float_controls.hpp"

namespace spate::targets {
namespace {

using ir::Module;

// From the specification's universal limits, and the length of an instruction.
constexpr size_t kMostArguments = 255;
constexpr size_t kMostMembers = 16'383;
constexpr size_t kMostParts = 65'532;

void check(const Module& module) {
  ir::walk(module, [&](ir::ValueId id) {
    const ir::Value& value = module[id];
    const auto limit = [&](size_t count, size_t most, std::string_view what) {
      if (count <= most) return;
      throw SourceError({.span = value.span, .message = fmt::format("SPIR-V allows {} {}, not {}", most, what, count)});
    };
    if (value.op == ir::Op::Call) limit(value.operands.size(), kMostArguments, "arguments in a call");
    limit(module[value.type].members.size(), kMostMembers, "members in a struct");
    limit(value.operands.size(), kMostParts, "elements in an array's constructor");
  });
}

/// Takes away the features that are of no use without something else that is ruled out.
EmitOptions consistent(EmitOptions options, FloatMode mode) {
  AllowedFeatures& features = options.features;
  // These need SPIR-V 1.3's instructions, or its storage class.
  if (options.spirv_minor_version.value_or(3) < 3)
    features.subgroups = features.storage16 = features.storage8 = features.device_addresses = false;
  if (!features.float_controls && mode == FloatMode::Exact) features.f16 = false;
  if (!features.device_addresses) options.descriptor_bindings = true;
  return options;
}

}  // namespace

Program emit_spirv(Module module, const EmitOptions& wanted, const Pass& last) {
  check(module);
  const EmitOptions options = consistent(wanted, module.float_mode);
  const AllowedFeatures& allowed = options.features;
  const bool plain_matrices = passes::mentions_matrices(module) && !spirv::has_units_for_matrices(module, options);
  const bool tiled = passes::uses_tiles(module);
  const passes::PinOptions pins{.int64_is_native = allowed.int64};
  std::vector<spirv::AlignedView> aligned_views;
  const ir::ValidModule legal = legalize(
      std::move(module), options,
      {
          {"lower_matrices", [](Module& m) { passes::lower_matrices(m, {needed_subgroup_size(m)}); }, plain_matrices},
          {"place_tiles", [&](Module& m) { aligned_views = spirv::place_tiles(m, options); }, tiled},
          {"simplify", passes::simplify},
          {"lower_runs", [&](Module& m) { legalize_runs(m, Target::Spirv, options); }},
          {"lower_bf16", passes::lower_bf16},
          {"emulate_f16", passes::emulate_f16, !allowed.f16},
          {"legalize_interface", [&](Module& m) { legalize_interface(m, Target::Spirv, options); }},
          {"expand_builtins", [&](Module& m) { passes::expand_builtins(m, builtins_that_shaders_lack(options)); }},
          {"pin_semantics", [&](Module& m) { passes::pin_semantics(m, Target::Spirv, pins); }, allowed.float_controls},
          {"pin_semantics", spirv::pin_semantics_without_float_controls, !allowed.float_controls},
          {"emulate_int64", passes::emulate_int64, !allowed.int64},
          last,
          {"leave_loops_at_the_bottom", passes::leave_loops_at_the_bottom, options.bottom_tested_loops},
          {"simplify", passes::simplify},
      });

  Interface interface = lay_out(*legal, Target::Spirv, options);
  spirv::require_matrix_units(*legal, options.matrices, interface.program.requirements);
  Program program = interface.program;
  spirv::have_host_check(aligned_views, program);
  program.entry_point = spirv::kEntryPoint;
  program.code = spirv::Printer(legal, interface, options).print();
  join_split_uniforms(program.fields);
  if (const auto fault = spirv::find_fault(program.code)) {
    bug("the SPIR-V of {} is invalid: {}", legal->attributes.id(), *fault);
  }
  return program;
}

}  // namespace spate::targets
