#include "spate/compiler/package/records.hpp"

namespace spate::records {
namespace {

void write_flag(ByteWriter& out, bool flag) { out.number(flag ? 1 : 0); }

template <typename Item>
void write_list(ByteWriter& out, const std::vector<Item>& items, void (*write_item)(ByteWriter&, const Item&)) {
  out.number(items.size());
  for (const Item& item : items) write_item(out, item);
}

void write_parameter(ByteWriter& out, const Parameter& parameter) {
  out.text(parameter.name);
  out.choice(parameter.kind);
  out.text(parameter.type);
  out.choice(parameter.scalar);
  for (const uint32_t number : {parameter.components, parameter.stride, parameter.alignment}) out.number(number);
  for (const bool flag : {parameter.writable, parameter.reads, parameter.writes}) write_flag(out, flag);
}

void write_step(ByteWriter& out, const GridStep& step) {
  out.choice(step.op);
  for (const uint32_t operand : step.operands) out.number(operand);
  out.number(static_cast<uint64_t>(step.constant));
}

void write_field(ByteWriter& out, const Field& field) {
  out.choice(field.kind);
  for (const uint32_t number : {field.parameter, field.offset, field.size, field.unit}) out.number(number);
}

void write_binding(ByteWriter& out, const Binding& binding) {
  out.choice(binding.kind);
  out.number(binding.slot);
  out.number(binding.parameters.size());
  for (const uint32_t parameter : binding.parameters) out.number(parameter);
  write_flag(out, binding.writable);
}

void write_matrix_shape(ByteWriter& out, const MatrixShape& shape) {
  for (const uint32_t size : {shape.m, shape.n, shape.k}) out.number(size);
  for (const Scalar scalar : {shape.input, shape.accumulator}) out.choice(scalar);
  for (const bool flag : {shape.a_signed, shape.b_signed}) write_flag(out, flag);
}

void write_program(ByteWriter& out, const Program& program) {
  out.choice(program.target);
  out.text(program.code);
  out.text(program.entry_point);
  const Requirements& needs = program.requirements;
  out.number(needs.features.bits);
  for (const uint32_t number : {needs.subgroup_size, needs.workgroup_bytes, needs.buffers}) out.number(number);
  out.choice(needs.matrix_units);
  write_list(out, needs.matrix_shapes, write_matrix_shape);
  out.number(program.argument_bytes);
  out.number(program.inline_bytes);
  write_list(out, program.fields, write_field);
  write_list(out, program.bindings, write_binding);
}

}  // namespace

void write_kernel(ByteWriter& out, const CompiledKernel& kernel) {
  const KernelInfo& info = kernel.info;
  out.attributes(info.attributes);
  for (const uint32_t size : info.workgroup_size) out.number(size);
  out.choice(info.float_mode);
  write_list(out, info.parameters, write_parameter);
  write_flag(out, info.grid.has_value());
  if (info.grid) {
    write_list(out, info.grid->steps, write_step);
    for (const uint32_t result : info.grid->results) out.number(result);
  }
  write_flag(out, info.guard.has_value());
  if (info.guard) {
    write_list(out, info.guard->steps, write_step);
    out.number(info.guard->result);
  }
  write_flag(out, info.uses_matrices);
  write_list(out, kernel.programs, write_program);
  out.text(kernel.ir);
}

}  // namespace spate::records
