#include <algorithm>

#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/targets/spirv/printer.hpp"

namespace spate::targets::spirv {

using spv::Decoration;
using spv::StorageClass;

void Printer::declare_globals() {
  const Program& program = interface_.program;
  declare_arguments(StorageClass::PushConstant, 0, program.inline_bytes);
  declare_arguments(StorageClass::Uniform, program.inline_bytes, program.argument_bytes);

  const StorageClass storage = writer_.version() < kVersion13 ? StorageClass::Uniform : StorageClass::StorageBuffer;
  for (size_t i = 0; i < program.bindings.size(); ++i) {
    const ir::GlobalId id = interface_.binding_globals[i];
    if (!id) continue;
    const Id variable = declare_variable(storage, declare_buffer_block(id), module_[id].name);
    bind(variable, program.bindings[i].slot);
    if (!order_.constant[id.index]) writer_.decorate(variable, {Decoration::Aliased});
    homes_[id.index] = {.variable = variable, .storage = storage};
  }
  for (const ir::GlobalId id : passes::used_globals(module_, ir::Space::Workgroup)) {
    homes_[id.index].variable =
        declare_variable(StorageClass::Workgroup, types_.of(module_[id].type), module_[id].name);
  }
}

/// The fields in one range of the argument block.
void Printer::declare_arguments(StorageClass storage, uint32_t from, uint32_t to) {
  const Program& program = interface_.program;
  std::vector<size_t> fields;
  Words members;
  for (size_t i = 0; i < program.fields.size(); ++i) {
    if (program.fields[i].offset < from || program.fields[i].offset >= to) continue;
    const ir::GlobalId id = interface_.field_globals[i];
    fields.push_back(i);
    if (module_[id].space == ir::Space::Buffer) {
      writer_.require(spv::Capability::PhysicalStorageBufferAddresses);
      members.push_back(types_.pointer(StorageClass::PhysicalStorageBuffer, declare_buffer_block(id)));
    } else {
      members.push_back(types_.of(module_[id].type));
    }
  }
  if (fields.empty()) return;

  const bool spilled = storage == StorageClass::Uniform;
  const Id block = writer_.distinct_type(spv::Op::OpTypeStruct, members);
  const bool second = from > 0;
  writer_.name(block, second ? "MoreArguments" : "Arguments");
  writer_.decorate(block, {Decoration::Block});
  const Id variable = declare_variable(storage, block, second ? "more_arguments" : "arguments");
  if (spilled) bind(variable, std::ranges::find(program.bindings, BindingKind::Arguments, &Binding::kind)->slot);
  for (uint32_t member = 0; member < members.size(); ++member) {
    const ir::GlobalId id = interface_.field_globals[fields[member]];
    writer_.name_member(block, member, module_[id].name);
    writer_.decorate_member(block, member, {Decoration::Offset, program.fields[fields[member]].offset - from});
    homes_[id.index] = {.variable = variable, .storage = storage, .member = member, .member_type = members[member]};
  }
}

/// A struct whose one member is the buffer's array, as GLSL declares it.
Id Printer::declare_buffer_block(ir::GlobalId id) {
  const ir::Global& buffer = module_[id];
  const auto holds = [&](Scalar scalar) { return module_.types.holds_scalar(buffer.type, scalar); };
  if (holds(Scalar::F16) || holds(Scalar::U16)) writer_.require(spv::Capability::StorageBuffer16BitAccess);
  if (holds(Scalar::U8)) writer_.require(spv::Capability::StorageBuffer8BitAccess);

  const Id block = writer_.distinct_type(spv::Op::OpTypeStruct, std::array{types_.of(buffer.type, Layout::Explicit)});
  writer_.name(block, buffer.name + "_buffer");
  writer_.name_member(block, 0, "elements");
  writer_.decorate(block, {writer_.version() < kVersion13 ? Decoration::BufferBlock : Decoration::Block});
  writer_.decorate_member(block, 0, {Decoration::Offset, 0U});
  if (order_.constant[id.index]) {
    writer_.decorate_member(block, 0, {Decoration::NonWritable});
  } else if (order_.barriers_order_buffers && !vulkan_memory_model_) {
    writer_.decorate_member(block, 0, {Decoration::Coherent});
  }
  return block;
}

Id Printer::declare_variable(StorageClass storage, Id type, std::string_view name) {
  const Id pointer = types_.pointer(storage, type);
  const Id variable = writer_.new_id();
  writer_.declarations.add(spv::Op::OpVariable, {pointer, variable, storage});
  writer_.name(variable, name);
  if (storage == StorageClass::Input || writer_.version() >= kVersion14) interface_variables_.push_back(variable);
  return variable;
}

void Printer::bind(Id variable, uint32_t slot) {
  writer_.decorate(variable, {Decoration::DescriptorSet, 0U});
  writer_.decorate(variable, {Decoration::Binding, slot});
}

Id Printer::load_builtin(spv::BuiltIn builtin, const ir::Value& value) {
  const Id type = types_.of(value.type);
  Id& variable = builtins_[builtin];
  if (variable == 0) {
    variable = declare_variable(StorageClass::Input, type, info(value.op).name);
    writer_.decorate(variable, {Decoration::BuiltIn, builtin});
  }
  return emit(spv::Op::OpLoad, type, {variable});
}

}  // namespace spate::targets::spirv
