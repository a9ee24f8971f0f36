#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "spate/compiler/targets/emit.hpp"
#include "spate/runtime/core/detail/device_state.hpp"
#include "spate/runtime/core/kernel.hpp"
#include "spate/runtime/hal/device.hpp"

namespace spate {

/// What stands behind a Kernel: the code and the pipelines made from it, which last as long as it does.
class KernelState {
 public:
  explicit KernelState(CompiledKernel compiled) : compiled_(std::move(compiled)) {}
  KernelState(const KernelState&) = delete;
  KernelState& operator=(const KernelState&) = delete;
  ~KernelState();

  static KernelState& of(const Kernel& kernel) { return *kernel.state_; }
  const CompiledKernel& compiled() const { return compiled_; }

  /// The package's code where it serves, or else code emitted from the IR. Throws an Error when the target can't do it.
  const Program& program(Target target, const targets::EmitOptions& how);
  /// For a back end that interprets the IR: no code, only requirements.
  const Program& interpreted();
  /// The parameters whose tiles, matrices or runs the code moves; none when the package has no IR.
  const std::vector<uint32_t>& wide_buffers();
  const hal::Pipeline& pipeline(const DeviceState& device, const Program& program);

 private:
  struct Emitted {
    Target target;
    targets::EmitOptions how;
    std::variant<Program, std::string> code;  ///< Or why there is none.
  };

  const ir::ValidModule& module();
  std::variant<Program, std::string> emit(Target target, const targets::EmitOptions& how);

  const CompiledKernel compiled_;

  std::mutex programs_mutex_;
  std::optional<ir::ValidModule> module_;
  std::optional<Program> interpreted_;
  std::optional<std::vector<uint32_t>> wide_buffers_;
  std::deque<Emitted> programs_;

  std::mutex pipelines_mutex_;
  std::set<std::shared_ptr<detail::PipelineStore>> stores_;  ///< Those that hold a pipeline of it.
};

}  // namespace spate
