#include "spate/runtime/core/detail/operands.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/compiler/package/implied.hpp"
#include "spate/runtime/hal/arguments.hpp"

namespace spate::detail {
namespace {

constexpr uint32_t kSlotWordBytes = 4;

std::string type_name(Scalar scalar, uint32_t components) {
  if (components == 1) return std::string(name_of(scalar));
  return fmt::format("vector of {} {}", components, name_of(scalar));
}

void store(const UniformValue& value, std::byte* to) {
  const size_t bytes = bytes_of(value.scalar);
  for (size_t i = 0; i < value.components; ++i) std::memcpy(to + i * bytes, &value.bits.at(i), bytes);
}

[[noreturn]] void refuse_unknown(const KernelInfo& kernel, std::string_view name) {
  std::vector<std::string> names;
  names.reserve(kernel.parameters.size());
  for (const Parameter& parameter : kernel.parameters) names.push_back(parameter.name);
  if (const auto nearest = closest_word(name, names))
    fail("there is no parameter '{}'; did you mean '{}'?", name, *nearest);
  if (names.empty()) fail("there is no parameter '{}'; the kernel has none", name);
  fail("there is no parameter '{}'; the parameters are {}", name, fmt::join(names, ", "));
}

hal::Operand buffer_operand(const Parameter& parameter, const ArgumentValue& value, const DeviceState& device) {
  const auto* buffer = std::get_if<Buffer>(&value);
  if (buffer == nullptr) fail("'{}' is a buffer of {}, but was given a uniform", parameter.name, parameter.type);
  const hal::Range view = device.range_of(*buffer, fmt::format("'{}'", parameter.name));
  if (!parameter.used()) return {};
  if (view.bytes == 0) return {.view = {.memory = &device.placeholder(parameter.writes)}};

  const uint32_t alignment = parameter.components == 0 ? parameter.alignment : bytes_of(parameter.scalar);
  if (view.offset % alignment != 0) {
    fail("'{}' is a buffer of {}, so its view must start at a multiple of {} bytes, not at {}", parameter.name,
         parameter.type, alignment, view.offset);
  }
  if (const DeviceInfo& info = device.backend().info(); view.bytes > info.view_bytes) {
    fail("'{}' is a view of {} bytes, and a kernel on {} takes at most {}", parameter.name, view.bytes, info.name,
         info.view_bytes);
  }
  return {.view = view};
}

void check_type(const Parameter& parameter, Scalar scalar, uint32_t components) {
  if (scalar == parameter.scalar && components == parameter.components) return;
  fail("'{}' is a uniform of type {}, but was given a value of type {}", parameter.name, parameter.type,
       type_name(scalar, components));
}

hal::Operand uniform_operand(const Parameter& parameter, const ArgumentValue& value, const DynamicLayout& dynamics) {
  hal::Operand operand;
  if (const auto* plain = std::get_if<UniformValue>(&value)) {
    check_type(parameter, plain->scalar, plain->components);
    store(*plain, operand.value.data());
  } else if (const auto* slot = std::get_if<DynamicSlot>(&value)) {
    check_type(parameter, slot->scalar, slot->components);
    if (!dynamics.owns(*slot)) fail("'{}' was given a dynamic uniform of another recording", parameter.name);
    if (parameter.used()) operand.dynamic_word = slot->word;
  } else {
    fail("'{}' is a uniform of type {}, but was given a buffer", parameter.name, parameter.type);
  }
  return operand;
}

}  // namespace

DynamicLayout::DynamicLayout() {
  static std::atomic<uint64_t> count = 0;
  recording_ = ++count;
}

DynamicSlot DynamicLayout::add(const UniformValue& initial, std::vector<std::byte>& values) const {
  if (initial.components == 0 || initial.components > initial.bits.size()) {
    fail("a uniform has 1 to {} components, not {}", initial.bits.size(), initial.components);
  }
  const uint32_t bytes = std::bit_ceil(std::max(bytes_of(initial.scalar) * initial.components, kSlotWordBytes));
  const uint64_t offset = hal::round_up(values.size(), bytes);
  values.resize(offset + bytes);
  store(initial, &values[offset]);
  return {recording_, static_cast<uint32_t>(offset / kSlotWordBytes), initial.scalar, initial.components};
}

void DynamicLayout::set(const DynamicSlot& slot, const UniformValue& value, std::vector<std::byte>& values) const {
  if (!owns(slot)) fail("cannot set a dynamic uniform of another recording");
  if (value.scalar != slot.scalar || value.components != slot.components) {
    fail("cannot set a dynamic uniform of type {} to a value of type {}", type_name(slot.scalar, slot.components),
         type_name(value.scalar, value.components));
  }
  store(value, &values.at(size_t{slot.word} * kSlotWordBytes));
}

std::vector<hal::Operand> match_arguments(const KernelInfo& kernel, std::span<const Argument> arguments,
                                          const DeviceState& device, const DynamicLayout& dynamics) {
  const std::vector<Parameter>& parameters = kernel.parameters;
  std::vector<hal::Operand> operands(parameters.size());
  std::vector<bool> given(parameters.size());
  for (const Argument& argument : arguments) {
    const auto found = std::ranges::find(parameters, argument.name, &Parameter::name);
    if (found == parameters.end()) refuse_unknown(kernel, argument.name);
    const auto index = static_cast<size_t>(found - parameters.begin());
    if (given[index]) fail("'{}' is given twice", argument.name);
    given[index] = true;
    operands[index] = found->kind == ParameterKind::Buffer ? buffer_operand(*found, argument.value, device)
                                                           : uniform_operand(*found, argument.value, dynamics);
  }

  std::vector<std::string_view> missing;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (given[i] || !parameters[i].used()) continue;
    const std::optional<Implied> implied = implied_by_buffer(kernel, parameters[i]);
    const auto view = implied ? std::ranges::find(arguments, implied->buffer->name, &Argument::name) : arguments.end();
    if (!implied || view == arguments.end()) {
      missing.push_back(parameters[i].name);
      continue;
    }
    const auto& buffer = std::get<Buffer>(view->value);
    const uint64_t value = implied->is_size ? buffer.bytes() : uint64_t{static_cast<bool>(buffer)};
    if (value > UINT32_MAX)
      fail("'{}' is a view of {} bytes, which '{}' can't hold", view->name, value, parameters[i].name);
    store(uniform_value(static_cast<uint32_t>(value)), operands[i].value.data());
  }
  if (!missing.empty()) fail("missing an argument for '{}'", fmt::join(missing, "', '"));
  return operands;
}

Groups evaluate_grid(const KernelInfo& kernel, std::span<const hal::Operand> operands,
                     std::span<const std::byte> dynamic_values) {
  return kernel.grid->evaluate(hal::uniform_reader(kernel, operands, dynamic_values));
}

}  // namespace spate::detail
