#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "spate/runtime/core/argument.hpp"
#include "spate/runtime/core/detail/device_state.hpp"

namespace spate::detail {

/// Where a recording's dynamic uniforms lie.
class DynamicLayout {
 public:
  DynamicLayout();

  /// Gives the value a place at the end of `values`.
  DynamicSlot add(const UniformValue& initial, std::vector<std::byte>& values) const;
  void set(const DynamicSlot& slot, const UniformValue& value, std::vector<std::byte>& values) const;
  bool owns(const DynamicSlot& slot) const { return slot.recording == recording_; }

 private:
  uint64_t recording_;
};

/// Matches arguments to parameters by name and checks each, giving one operand for each parameter.
std::vector<hal::Operand> match_arguments(const KernelInfo& kernel, std::span<const Argument> arguments,
                                          const DeviceState& device, const DynamicLayout& dynamics);

/// The kernel's declared grid, for these operands and dynamic values.
Groups evaluate_grid(const KernelInfo& kernel, std::span<const hal::Operand> operands,
                     std::span<const std::byte> dynamic_values);

}  // namespace spate::detail
