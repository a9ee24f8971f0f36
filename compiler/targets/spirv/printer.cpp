#include "spate/compiler/targets/spirv/printer.hpp"

#include <algorithm>

#include "spate/compiler/ir/walk.hpp"

namespace spate::targets::spirv {

using ir::Op;

Printer::Printer(const ir::ValidModule& module, const Interface& interface, const EmitOptions& options)
    : module_(*module),
      interface_(interface),
      by_address_(!options.descriptor_bindings),
      float_controls_(options.features.float_controls),
      vulkan_memory_model_(interface.program.requirements.matrix_units != MatrixUnits::None),
      order_(find_buffer_order(module_, options)),
      writer_(options.spirv_minor_version),
      types_(module_, writer_),
      ids_(module_.values.size()),
      is_constant_(module_.values.size()),
      function_ids_(module_.functions.size()),
      homes_(module_.globals.size()) {}

std::string Printer::print() {
  if (vulkan_memory_model_) writer_.require(spv::Capability::VulkanMemoryModel);
  declare_globals();
  for (const ir::FunctionId function : ir::reached_functions(module_, module_.entry)) print_function(function);
  print_entry_point();
  return writer_.bytes();
}

void Printer::print_entry_point() {
  const Id entry = function_ids_[module_.entry.index];
  Words rest = encode_text(kEntryPoint);
  rest.append_range(interface_variables_);
  writer_.entry_point.add(spv::Op::OpEntryPoint, {spv::ExecutionModel::GLCompute, entry}, rest);
  writer_.entry_point.add(spv::Op::OpExecutionMode, {entry, spv::ExecutionMode::LocalSize}, module_.workgroup_size);
  if (module_.float_mode == FloatMode::Fast || !float_controls_) return;

  writer_.require(spv::Capability::SignedZeroInfNanPreserve);
  writer_.entry_point.add(spv::Op::OpExecutionMode, {entry, spv::ExecutionMode::SignedZeroInfNanPreserve, 32U});
  if (!writer_.has(spv::Capability::Float16)) return;
  writer_.require(spv::Capability::RoundingModeRTE);
  writer_.entry_point.add(spv::Op::OpExecutionMode, {entry, spv::ExecutionMode::SignedZeroInfNanPreserve, 16U});
  writer_.entry_point.add(spv::Op::OpExecutionMode, {entry, spv::ExecutionMode::RoundingModeRTE, 16U});
}

void Printer::print_instruction(ir::ValueId id) {
  const ir::Value& value = module_[id];
  switch (value.op) {
    case Op::If: return print_if(value);
    case Op::Loop: return print_loop(value);
    case Op::Break:
    case Op::Continue:
    case Op::Return: return print_jump(value);
    case Op::Store: return store(value);
    case Op::Barrier: return barrier();
    case Op::Print:
    case Op::Assert: return;
    default: break;
  }
  const Id first_new = writer_.next_id();
  ids_[id.index] = value.op == Op::Element ? element(id) : compute(value);
  is_constant_[id.index] = value.op == Op::Construct && is_constant(value.operands);
  if (ids_[id.index] >= first_new && !is_constant_[id.index]) writer_.name(ids_[id.index], value.name);
}

Id Printer::compute(const ir::Value& value) {
  if (info(value.op).is(ir::kAtomic)) return atomic(value);
  if (info(value.op).is(ir::kOnMatrices) || info(value.op).is(ir::kOnTiles) || value.op == Op::Intrinsic)
    return matrix(value);
  if (info(value.op).is(ir::kSubgroup)) return subgroup(value);
  switch (value.op) {
    case Op::Variable: return variable(value);
    case Op::Load: return load(value);
    case Op::Construct: return construct(value);
    case Op::Extract: return extract(value);
    case Op::Select: return select(value);
    case Op::Convert: return convert(value);
    case Op::Call:
      return emit(spv::Op::OpFunctionCall, types_.of(value.type), {function_ids_[value.callee().index]},
                  use(value.operands));
    case Op::LocalId: return load_builtin(spv::BuiltIn::LocalInvocationId, value);
    case Op::GroupId: return load_builtin(spv::BuiltIn::WorkgroupId, value);
    case Op::GlobalId: return load_builtin(spv::BuiltIn::GlobalInvocationId, value);
    case Op::GroupCount: return load_builtin(spv::BuiltIn::NumWorkgroups, value);
    case Op::LocalIndex: return load_builtin(spv::BuiltIn::LocalInvocationIndex, value);
    default: return arithmetic(value);
  }
}

Id Printer::use(ir::ValueId id) {
  const ir::Value& value = module_[id];
  Id& known = ids_[id.index];
  if (known == 0 && value.op == Op::Constant) known = types_.constant(module_[value.type].scalar, value.immediate);
  return known;
}

Words Printer::use(std::span<const ir::ValueId> ids) {
  Words words;
  words.reserve(ids.size());
  for (const ir::ValueId id : ids) words.push_back(use(id));
  return words;
}

bool Printer::is_constant(std::span<const ir::ValueId> ids) const {
  return std::ranges::all_of(ids,
                             [&](ir::ValueId id) { return module_[id].op == Op::Constant || is_constant_[id.index]; });
}

Id Printer::emit(spv::Op op, Id type, Operands first, std::span<const uint32_t> rest) {
  Words operands;
  operands.reserve(first.size() + rest.size());
  for (const Word operand : first) operands.push_back(operand.value);
  operands.append_range(rest);
  const Id result = writer_.new_id();
  body_.add(op, {type, result}, operands);
  return result;
}

Id Printer::emit_extended(GLSLstd450 instruction, Id type, std::span<const uint32_t> operands) {
  return emit(spv::Op::OpExtInst, type, {writer_.extended_set(), instruction}, operands);
}

}  // namespace spate::targets::spirv
