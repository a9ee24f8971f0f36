#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/package/tune_by.hpp"
#include "spate/compiler/targets/describe_grid.hpp"
#include "spate/compiler/targets/emit.hpp"

namespace spate::targets {
namespace {

Parameter describe_parameter(const ir::Module& module, const ir::Global& global, const ir::GlobalUse& use) {
  const bool is_buffer = global.space == ir::Space::Buffer;
  const ir::TypeId type = is_buffer ? module[global.type].element : global.type;
  return {.name = global.name,
          .kind = is_buffer ? ParameterKind::Buffer : ParameterKind::Uniform,
          .type = module.types.name(type),
          .scalar = module.types.first_scalar(type),
          .components = module[type].is_scalar_or_vector() ? module[type].count : 0,
          .stride = static_cast<uint32_t>(module.types.stride_of(type)),
          .alignment = module.types.alignment_of(type),
          .writable = global.writable,
          .reads = use.reads,
          .writes = use.writes};
}

void check_tune_by(const KernelInfo& kernel, const Span& span) {
  for (const std::string& name : tune_by(kernel.attributes)) {
    const auto found = std::ranges::find(kernel.parameters, name, &Parameter::name);
    if (found != kernel.parameters.end() && is_size(*found)) continue;
    throw SourceError(
        {.span = span, .message = fmt::format("`tune_by` names `{}`, which is not an integer uniform", name)});
  }
}

}  // namespace

KernelInfo describe(const ir::ValidModule& module) {
  KernelInfo info{
      .attributes = module->attributes, .workgroup_size = module->workgroup_size, .float_mode = module->float_mode};
  if (module->grid) info.grid = describe_grid(*module);
  if (module->guard) info.guard = describe_guard(*module);
  ir::walk(*module, [&](ir::ValueId id) { info.uses_matrices |= module->type_of(id).is_matrix_or_tile(); });

  const std::vector<ir::GlobalUse> uses = ir::global_uses(*module, module->entry);
  for (uint32_t i = 0; i < uses.size(); ++i) {
    const ir::Global& global = (*module)[ir::GlobalId{i}];
    if (global.role != ir::Role::Declared || global.space == ir::Space::Workgroup) continue;
    const uint32_t index = global.parameters[0];
    if (index >= info.parameters.size()) info.parameters.resize(size_t{index} + 1);
    // A buffer that the code reaches as another scalar has a second global. The first gives the type.
    if (info.parameters[index].name.empty()) info.parameters[index] = describe_parameter(*module, global, uses[i]);
    info.parameters[index].writable |= global.writable;
    info.parameters[index].writes |= uses[i].writes;
    info.parameters[index].reads |= uses[i].reads;
    info.parameters[index].reads |= info.grid && info.grid->depends_on(index);
    info.parameters[index].reads |= info.guard && steps_depend_on(info.guard->steps, index);
  }
  check_tune_by(info, module->span);
  return info;
}

}  // namespace spate::targets
