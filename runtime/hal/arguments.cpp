#include "spate/runtime/hal/arguments.hpp"

#include <algorithm>
#include <cstring>

#include "spate/compiler/base/fail.hpp"

namespace spate::hal {
namespace {

uint32_t element_offset(const Dispatch& dispatch, const Field& field) {
  const std::vector<Binding>& bindings = dispatch.pipeline->program().bindings;
  for (size_t i = 0; i < bindings.size(); ++i) {
    if (!std::ranges::contains(bindings[i].parameters, field.parameter)) continue;
    const uint64_t bytes = dispatch.operands[field.parameter].view.offset - dispatch.bindings[i].offset;
    if (bytes % field.unit != 0) bug("a view starts {} bytes into a binding that counts in {}s", bytes, field.unit);
    return static_cast<uint32_t>(bytes / field.unit);
  }
  return 0;
}

uint64_t address_of(const Range& view) { return view.memory != nullptr ? view.address() : 0; }

}  // namespace

UniformReader uniform_reader(const KernelInfo& kernel, std::span<const Operand> operands,
                             std::span<const std::byte> dynamic_values) {
  return [&kernel, operands, dynamic_values](uint32_t parameter, uint32_t component) -> int64_t {
    const Operand& operand = operands[parameter];
    const Scalar scalar = kernel.parameters[parameter].scalar;
    const size_t bytes = bytes_of(scalar);
    const std::byte* value =
        operand.dynamic_word ? &dynamic_values[size_t{*operand.dynamic_word} * sizeof(uint32_t)] : operand.value.data();
    int64_t bits = 0;
    std::memcpy(&bits, value + component * bytes, bytes);
    return scalar == Scalar::I32 ? static_cast<int32_t>(bits) : bits;
  };
}

std::vector<std::byte> pack_arguments(const Dispatch& dispatch, uint64_t dynamic_address) {
  const Program& program = dispatch.pipeline->program();
  std::vector<std::byte> block(program.argument_bytes);
  for (const Field& field : program.fields) {
    const auto put = [&](const auto& value) {
      std::memcpy(block.data() + field.offset, &value, std::min<size_t>(field.size, sizeof value));
    };
    switch (field.kind) {
      case FieldKind::Uniform: put(dispatch.operands[field.parameter].value); break;
      case FieldKind::Address: put(address_of(dispatch.operands[field.parameter].view)); break;
      case FieldKind::ElementOffset: put(element_offset(dispatch, field)); break;
      case FieldKind::DynamicAddress: put(dynamic_address); break;
      case FieldKind::DynamicIndex: put(dispatch.operands[field.parameter].dynamic_word.value_or(0)); break;
      case FieldKind::GroupOffset: put(dispatch.first_group); break;
      case FieldKind::GroupCount: put(dispatch.whole_grid); break;
      case FieldKind::Zero:
      case FieldKind::TensorMap: break;  // Only the CUDA back end can fill one in.
    }
  }
  return block;
}

ArgumentBuffer gather_arguments(const Plan& plan, uint64_t dynamic_address) {
  ArgumentBuffer buffer;
  for (const Step& step : plan.steps) {
    ArgumentBuffer::Slice& slice = buffer.slices.emplace_back();
    const auto* dispatch = std::get_if<Dispatch>(&step.action);
    if (dispatch == nullptr) continue;
    const Program& program = dispatch->pipeline->program();
    if (!std::ranges::contains(program.bindings, BindingKind::Arguments, &Binding::kind)) continue;

    const std::vector<std::byte> block = pack_arguments(*dispatch, dynamic_address);
    slice.offset = buffer.bytes.size();
    slice.bytes = round_up(std::max<size_t>(block.size() - program.inline_bytes, 1), kMemoryAlignment);
    buffer.bytes.insert(buffer.bytes.end(), block.begin() + program.inline_bytes, block.end());
    buffer.bytes.resize(slice.offset + slice.bytes);
  }
  return buffer;
}

std::vector<Range> bound_ranges(const Dispatch& dispatch, const Range& dynamic_values, const Range& arguments) {
  std::vector<Range> ranges = dispatch.bindings;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const BindingKind kind = dispatch.pipeline->program().bindings[i].kind;
    if (kind == BindingKind::DynamicValues) ranges[i] = dynamic_values;
    if (kind == BindingKind::Arguments) ranges[i] = arguments;
  }
  return ranges;
}

}  // namespace spate::hal
