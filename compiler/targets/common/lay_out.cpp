#include <algorithm>
#include <set>
#include <utility>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/targets/common/pipeline.hpp"
#include "spate/compiler/targets/common/requirements.hpp"

namespace spate::targets {
namespace {

constexpr uint32_t kAddressBytes = 8;
constexpr uint32_t kTensorMapBytes = 128;
constexpr uint32_t kTensorMapAlignment = 64;
constexpr uint32_t kUniformBufferAlignment = 16;
constexpr uint32_t kWideVectorAlignment = 32;

uint32_t round_up(uint32_t value, uint32_t step) { return (value + step - 1) / step * step; }

bool is_declared_uniform(const ir::Global& global) {
  return global.space == ir::Space::Uniform && global.role == ir::Role::Declared;
}

struct LaunchGlobal {
  ir::GlobalId id;
  bool passed = true;  ///< Otherwise it only keeps its place.
};

/// By the parameter that each stands for, and then those that stand for none.
std::vector<LaunchGlobal> launch_globals(const ir::Module& module, Target target, const EmitOptions& options) {
  const std::vector<ir::GlobalUse> uses = ir::global_uses(module, module.entry);
  // The host writes a uniform whole, so the pieces of one that a pass has cut up are passed together.
  std::set<std::vector<uint32_t>> used_uniforms;
  for (ir::GlobalId id{0}; id.index < uses.size(); ++id.index) {
    if (uses[id.index].used() && is_declared_uniform(module[id])) used_uniforms.insert(module[id].parameters);
  }
  std::vector<LaunchGlobal> globals;
  for (ir::GlobalId id{0}; id.index < uses.size(); ++id.index) {
    const ir::Global& global = module[id];
    if (global.space == ir::Space::Workgroup) continue;
    const bool used = is_declared_uniform(global) ? used_uniforms.contains(global.parameters) : uses[id.index].used();
    if (used) globals.push_back({id});
  }
  for (ir::GlobalId id{0}; options.plain_interface && id.index < uses.size(); ++id.index) {
    const ir::Global& global = module[id];
    if (global.space == ir::Space::Workgroup || global.role != ir::Role::Declared) continue;
    // A parameter has one place, though a front end may have given it a second global.
    const bool placed = std::ranges::any_of(globals, [&](const LaunchGlobal& other) {
      const std::vector<uint32_t>& parameters = module[other.id].parameters;
      return !parameters.empty() && parameters[0] == global.parameters[0];
    });
    // CUDA's arguments have their places only by being passed.
    if (!placed) globals.push_back({id, target == Target::Cuda});
  }
  std::ranges::sort(globals, {}, [&](const LaunchGlobal& global) {
    const std::vector<uint32_t>& parameters = module[global.id].parameters;
    return std::pair(parameters.empty() ? UINT32_MAX : parameters[0], global.id.index);
  });
  return globals;
}

void check_is_declared(const ir::Global& global) {
  if (global.role == ir::Role::Declared) return;
  throw SourceError(
      {.message = fmt::format("a plain interface has no room for the hidden parameter `{}`", global.name)});
}

FieldKind field_kind(const ir::Global& global) {
  switch (global.role) {
    case ir::Role::Declared: return global.space == ir::Space::Buffer ? FieldKind::Address : FieldKind::Uniform;
    case ir::Role::ElementOffset: return FieldKind::ElementOffset;
    case ir::Role::DynamicValues: return FieldKind::DynamicAddress;
    case ir::Role::DynamicIndex: return FieldKind::DynamicIndex;
    case ir::Role::GroupOffset: return FieldKind::GroupOffset;
    case ir::Role::GroupCount: return FieldKind::GroupCount;
    case ir::Role::Zero: return FieldKind::Zero;
    case ir::Role::TensorMap: return FieldKind::TensorMap;
  }
  bug("the global `{}` has no role", global.name);
}

uint32_t field_size(const ir::Module& module, const ir::Global& global) {
  if (global.role == ir::Role::TensorMap) return kTensorMapBytes;
  return global.space == ir::Space::Buffer ? kAddressBytes : static_cast<uint32_t>(module.types.size_of(global.type));
}

/// Whether it is the first of the two pieces into which a wide vector of emulated 64-bit integers was cut.
bool starts_wide_vector(const ir::Module& module, const ir::Global& global) {
  bool after = false;
  for (ir::GlobalId id{0}; is_declared_uniform(global) && id.index < module.globals.size(); ++id.index) {
    if (after && is_declared_uniform(module[id]) && module[id].parameters == global.parameters) return true;
    after |= &module[id] == &global;
  }
  return false;
}

uint32_t field_alignment(const ir::Module& module, const ir::Global& global, Target target) {
  if (global.role == ir::Role::TensorMap) return kTensorMapAlignment;
  if (global.space == ir::Space::Buffer) return kAddressBytes;
  if (target == Target::Cuda) return bytes_of(module[global.type].scalar);
  return starts_wide_vector(module, global) ? kWideVectorAlignment : module.types.alignment_of(global.type);
}

}  // namespace

Interface lay_out(const ir::Module& module, Target target, const EmitOptions& options) {
  Interface interface{.program = {.target = target, .requirements = derive_requirements(module)}};
  Program& program = interface.program;
  uint32_t slots = 0;
  const auto add_binding = [&](Binding binding, ir::GlobalId global) {
    program.bindings.push_back(std::move(binding));
    interface.binding_globals.push_back(global);
  };

  uint32_t end = 0;
  uint32_t block_alignment = kUniformBufferAlignment;
  for (const auto [id, passed] : launch_globals(module, target, options)) {
    const ir::Global& global = module[id];
    if (options.plain_interface) check_is_declared(global);
    const bool is_buffer = global.space == ir::Space::Buffer;
    if (is_buffer && binds_buffers(target, options)) {
      const BindingKind kind = global.role == ir::Role::Declared ? BindingKind::Buffer : BindingKind::DynamicValues;
      if (passed) add_binding({kind, slots, global.parameters, global.writable}, id);
      ++slots;
      continue;
    }
    // A shader's narrow uniforms are words by now, but for those that it doesn't use.
    const uint32_t grain = target == Target::Cuda ? 1 : 4;
    const uint32_t alignment = std::max(field_alignment(module, global, target), grain);
    const Field field{.kind = field_kind(global),
                      .parameter = global.parameters.empty() ? 0 : global.parameters[0],
                      .offset = round_up(end, alignment),
                      .size = round_up(field_size(module, global), grain),
                      .unit = global.unit};
    end = field.offset + field.size;
    block_alignment = std::max(block_alignment, alignment);
    if (!passed) continue;
    if (is_buffer && target == Target::Spirv) program.requirements.features.add(Feature::DeviceAddresses);
    program.fields.push_back(field);
    interface.field_globals.push_back(id);
  }

  const uint32_t room = target == Target::Cuda ? UINT32_MAX : target == Target::Spirv ? options.push_constant_bytes : 0;
  program.argument_bytes = program.inline_bytes = end;
  if (end > room) {
    // No field lies across this cut, and those behind it keep their alignment.
    program.inline_bytes = room / block_alignment * block_alignment;
    const bool spills = !program.fields.empty() && program.fields.back().offset >= program.inline_bytes;
    program.argument_bytes = spills ? round_up(end, block_alignment) : program.inline_bytes;
    if (spills) add_binding({.kind = BindingKind::Arguments, .slot = slots}, {});
  }
  return interface;
}

void join_split_uniforms(std::vector<Field>& fields) {
  for (size_t i = 1; i < fields.size(); ++i) {
    Field& before = fields[i - 1];
    if (fields[i].kind != FieldKind::Uniform || before.kind != FieldKind::Uniform ||
        before.parameter != fields[i].parameter)
      continue;
    before.size += fields[i].size;
    fields.erase(fields.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

}  // namespace spate::targets
