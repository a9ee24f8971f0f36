#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "spate/compiler/ir/validate.hpp"
#include "spate/runtime/core/detail/exit.hpp"
#include "spate/runtime/core/kernel.hpp"
#include "spate/runtime/hal/device.hpp"

namespace spate {
namespace detail {

/// How a launch's code differs from the package's; targets::EmitOptions explains each field.
struct Specialisation {
  bool descriptor_bindings = false;
  std::vector<uint32_t> dynamic_uniforms;
  std::vector<std::vector<uint32_t>> shared_bindings;
  std::vector<uint32_t> unaligned_buffers;
  bool split_grid = false;
  uint32_t device_subgroup_size = 0;
  bool bottom_tested_loops = false;

  auto operator<=>(const Specialisation&) const = default;
};

}  // namespace detail

/// What stands behind a Kernel: the code and the pipelines made from it, which last as long as it does.
class KernelState {
 public:
  explicit KernelState(CompiledKernel compiled) : compiled_(std::move(compiled)) {}

  static KernelState& of(const Kernel& kernel) { return *kernel.state_; }
  const CompiledKernel& compiled() const { return compiled_; }

  /// The package's code where it serves, or else code emitted from the IR. Throws an Error when the target can't do it.
  const Program& program(Target target, const detail::Specialisation& how);
  /// For a back end that interprets the IR: no code, only requirements.
  const Program& interpreted();
  const hal::Pipeline& pipeline(hal::Device& device, const Program& program);

 private:
  Program emit(Target target, const detail::Specialisation& how);

  const CompiledKernel compiled_;

  std::mutex programs_mutex_;
  std::optional<ir::ValidModule> module_;
  std::optional<Program> interpreted_;
  /// The code, or why there is none.
  std::map<std::pair<Target, detail::Specialisation>, std::variant<Program, std::string>> programs_;

  std::mutex pipelines_mutex_;
  std::map<std::pair<const hal::Device*, const Program*>, detail::Held<hal::Pipeline>> pipelines_;
};

}  // namespace spate
