#include "spate/runtime/core/kernel.hpp"

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/targets/common/requirements.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "spate/runtime/core/detail/kernel_state.hpp"

namespace spate {

Kernel::Kernel(CompiledKernel compiled) : state_(std::make_shared<KernelState>(std::move(compiled))) {}

const KernelInfo& Kernel::info() const { return state_->compiled().info; }

const CompiledKernel& Kernel::compiled() const { return state_->compiled(); }

Program KernelState::emit(Target target, const detail::Specialisation& how) {
  if (compiled_.ir.empty())
    fail("its package has no {} code for this launch, and no IR to make it from", name_of(target));
  if (!module_) module_.emplace(ir::deserialize(compiled_.ir));
  return targets::emit(*module_, target,
                       {.descriptor_bindings = how.descriptor_bindings,
                        .dynamic_uniforms = how.dynamic_uniforms,
                        .shared_bindings = how.shared_bindings,
                        .unaligned_buffers = how.unaligned_buffers,
                        .split_grid = how.split_grid,
                        .device_subgroup_size = how.device_subgroup_size,
                        .bottom_tested_loops = how.bottom_tested_loops});
}

const Program& KernelState::program(Target target, const detail::Specialisation& how) {
  if (const Program* packaged = compiled_.program(target); packaged != nullptr && how == detail::Specialisation{}) {
    return *packaged;
  }
  const std::scoped_lock lock(programs_mutex_);
  const std::pair key(target, how);
  auto found = programs_.find(key);
  if (found == programs_.end()) {
    try {
      found = programs_.emplace(key, emit(target, how)).first;
    } catch (const SourceError& error) {
      found = programs_.emplace(key, error.diagnostic().message).first;
    }
  }
  if (const auto* problem = std::get_if<std::string>(&found->second)) throw Error(*problem);
  return std::get<Program>(found->second);
}

const Program& KernelState::interpreted() {
  const std::scoped_lock lock(programs_mutex_);
  if (interpreted_) return *interpreted_;
  if (compiled_.ir.empty()) fail("its package has no IR to interpret");
  if (!module_) module_.emplace(ir::deserialize(compiled_.ir));
  return interpreted_.emplace(Program{.requirements = targets::derive_requirements(**module_)});
}

const hal::Pipeline& KernelState::pipeline(hal::Device& device, const Program& program) {
  const std::scoped_lock lock(pipelines_mutex_);
  detail::Held<hal::Pipeline>& pipeline = pipelines_[{&device, &program}];
  if (!pipeline) pipeline.reset(device.create_pipeline(compiled_, program).release());
  return *pipeline;
}

}  // namespace spate
