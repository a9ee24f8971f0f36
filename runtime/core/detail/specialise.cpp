#include "spate/runtime/core/detail/specialise.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/core/detail/fit.hpp"
#include "spate/runtime/core/detail/operands.hpp"
#include "spate/runtime/hal/arguments.hpp"

namespace spate::detail {
namespace {

using Parameters = std::vector<uint32_t>;

/// Enough for the widest vector, so that a binding holds every element that a view touches.
constexpr uint64_t kBindingEndAlignment = 32;
constexpr uint32_t kWideBytes = 16;

struct BufferArguments {
  const KernelInfo& kernel;
  std::span<const hal::Operand> operands;
  const hal::Traits& traits;

  /// The sets that need one binding each. Views of one memory go together when one of them is written.
  std::vector<Parameters> binding_sets() const {
    std::vector<Parameters> sets;
    for (uint32_t i = 0; i < operands.size(); ++i) {
      if (operands[i].view.memory == nullptr) continue;
      const auto same_memory = [&](const Parameters& set) { return view(set[0]).memory == view(i).memory; };
      const auto found = is_written(view(i)) ? std::ranges::find_if(sets, same_memory) : sets.end();
      (found != sets.end() ? *found : sets.emplace_back()).push_back(i);
    }
    return sets;
  }

  /// Pairs of a buffer that is only read and one whose writes change it.
  std::vector<Parameters> overwritten_pairs() const {
    std::vector<Parameters> pairs;
    for (uint32_t read = 0; read < operands.size(); ++read) {
      if (view(read).memory == nullptr || kernel.parameters[read].writes) continue;
      for (uint32_t written = 0; written < operands.size(); ++written) {
        const bool overlap = view(read).memory == view(written).memory && view(read).offset < view(written).end() &&
                             view(written).offset < view(read).end();
        if (overlap && kernel.parameters[written].writes) pairs.push_back({read, written});
      }
    }
    return pairs;
  }

  bool all_have_addresses() const {
    return std::ranges::all_of(operands, [](const hal::Operand& operand) {
      return operand.view.memory == nullptr || operand.view.memory->address() != 0;
    });
  }

  hal::Range covering(const Parameters& set) const {
    const hal::Memory* memory = view(set.at(0)).memory;
    if (memory == nullptr) bug("'{}' has a binding but isn't used", kernel.parameters[set[0]].name);
    uint64_t begin = UINT64_MAX;
    uint64_t end = 0;
    for (const uint32_t i : set) {
      begin = std::min(begin, view(i).offset);
      end = std::max(end, view(i).offset + std::max<uint64_t>(view(i).bytes, kernel.parameters[i].stride));
    }
    begin = hal::round_down(begin, traits.binding_alignment);
    return {memory, begin, std::min(hal::round_up(end, kBindingEndAlignment), memory->bytes()) - begin};
  }

  bool fits_a_binding(const Parameters& set) const { return covering(set).bytes <= traits.binding_bytes; }

  std::string names(const Parameters& set) const {
    std::vector<std::string_view> result;
    for (const uint32_t i : set) result.push_back(kernel.parameters[i].name);
    return fmt::format("'{}'", fmt::join(result, "' and '"));
  }

 private:
  const hal::Range& view(uint32_t parameter) const { return operands[parameter].view; }

  bool is_written(const hal::Range& range) const {
    if (range.bytes == 0) return false;
    for (uint32_t i = 0; i < operands.size(); ++i) {
      if (view(i).memory == range.memory && kernel.parameters[i].writes) return true;
    }
    return false;
  }
};

Parameters views_off_wide_accesses(const Kernel& kernel, std::span<const hal::Operand> operands) {
  Parameters narrow;
  for (uint32_t i = 0; i < operands.size(); ++i) {
    // In this order, so that most launches never read the IR.
    const bool off = operands[i].view.offset % kWideBytes != 0;
    if (off && std::ranges::contains(KernelState::of(kernel).wide_buffers(), i)) narrow.push_back(i);
  }
  return narrow;
}

bool is_mappable(const TensorMap& map, const UniformReader& uniform) {
  const std::vector<int64_t> values = evaluate_steps(map.steps, uniform);
  const auto is_size = [&](uint32_t step) { return values[step] > 0 && values[step] <= INT32_MAX; };
  const auto is_stride = [&](uint32_t step) {
    return values[step] >= 0 && values[step] <= UINT32_MAX && values[step] * bytes_of(map.scalar) % kWideBytes == 0;
  };
  return std::ranges::all_of(map.sizes, is_size) && std::ranges::all_of(map.strides, is_stride);
}

/// Adds the buffers whose tensor maps a device can't take, and says whether there were any.
bool add_unmappable_buffers(Parameters& narrow, const Program& program, const UniformReader& uniform) {
  const size_t before = narrow.size();
  for (const Field& field : program.fields) {
    if (field.kind != FieldKind::TensorMap || std::ranges::contains(narrow, field.parameter)) continue;
    if (!is_mappable(program.tensor_maps.at(field.unit - 1), uniform)) narrow.push_back(field.parameter);
  }
  return narrow.size() != before;
}

targets::EmitOptions needs_of(const BufferArguments& buffers, std::optional<Target> target) {
  targets::EmitOptions how;
  for (uint32_t i = 0; i < buffers.operands.size(); ++i) {
    const hal::Operand& operand = buffers.operands[i];
    if (operand.dynamic_word) how.dynamic_uniforms.push_back(i);
    if (operand.view.offset != 0 && operand.view.offset % buffers.kernel.parameters[i].alignment != 0) {
      how.unaligned_buffers.push_back(i);
    }
  }
  if (target != Target::Wgsl && target != Target::Spirv) return how;

  std::vector<Parameters> sets = buffers.binding_sets();
  if (target == Target::Spirv) {
    const auto fits = [&](const Parameters& set) { return buffers.fits_a_binding(set); };
    how.descriptor_bindings =
        !buffers.all_have_addresses() || (buffers.traits.prefers_bindings && std::ranges::all_of(sets, fits));
    if (!how.descriptor_bindings) sets = buffers.overwritten_pairs();
    how.bottom_tested_loops = buffers.traits.prefers_bindings && !how.descriptor_bindings;
  }
  std::erase_if(sets, [](const Parameters& set) { return set.size() < 2; });
  how.shared_bindings = std::move(sets);
  return how;
}

}  // namespace

hal::Dispatch specialise(const Kernel& kernel, const DeviceState& state, std::vector<hal::Operand> operands,
                         bool split_grid) {
  hal::Device& device = state.backend();
  const BufferArguments buffers{kernel.info(), operands, device.traits()};
  targets::EmitOptions how = needs_of(buffers, target_of(device.info().backend));
  how.split_grid = split_grid;
  how.narrow_buffers = views_off_wide_accesses(kernel, operands);
  const Program* program = nullptr;
  do {
    program = &fitting_program(kernel, state.info(), how);
  } while (add_unmappable_buffers(how.narrow_buffers, *program, hal::uniform_reader(kernel.info(), operands, {})));

  hal::Dispatch dispatch;
  for (const Binding& binding : program->bindings) {
    const hal::Range range = binding.kind == BindingKind::Buffer ? buffers.covering(binding.parameters) : hal::Range{};
    if (range.bytes > device.traits().binding_bytes) {
      fail("the binding for {} would span {} bytes, and one on {} spans at most {}", buffers.names(binding.parameters),
           range.bytes, device.info().name, device.traits().binding_bytes);
    }
    dispatch.bindings.push_back(range);
  }
  dispatch.pipeline = &KernelState::of(kernel).pipeline(state, *program);
  dispatch.operands = std::move(operands);
  return dispatch;
}

}  // namespace spate::detail
