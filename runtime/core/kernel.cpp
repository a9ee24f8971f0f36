#include "spate/runtime/core/kernel.hpp"

#include <algorithm>
#include <set>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/targets/common/requirements.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "spate/runtime/core/detail/kernel_state.hpp"
#include "spate/runtime/core/detail/trace.hpp"

namespace spate {
namespace {

std::vector<uint32_t> find_wide_buffers(const ir::Module& module) {
  std::set<uint32_t> parameters;
  ir::walk(module, [&](ir::ValueId id) {
    using enum ir::Op;
    const ir::Value& value = module[id];
    if (!std::ranges::contains(std::array{LoadRun, StoreRun, TileLoad, TileStore, MatrixLoad, MatrixStore}, value.op))
      return;
    const ir::Value& place = module[ir::root_of(module, value.operands[0])];
    if (place.op == Global) parameters.insert_range(module[place.global()].parameters);
  });
  return {parameters.begin(), parameters.end()};
}

}  // namespace

Kernel::Kernel(CompiledKernel compiled) : state_(std::make_shared<KernelState>(std::move(compiled))) {}

const KernelInfo& Kernel::info() const { return state_->compiled().info; }

const CompiledKernel& Kernel::compiled() const { return state_->compiled(); }

const ir::ValidModule& KernelState::module() {
  if (!module_) module_.emplace(ir::deserialize(compiled_.ir));
  return *module_;
}

std::variant<Program, std::string> KernelState::emit(Target target, const targets::EmitOptions& how) {
  if (compiled_.ir.empty())
    fail("its package has no {} code for this launch, and no IR to make it from", name_of(target));
  const detail::Traced traced("compile");
  try {
    return targets::emit(module(), target, how);
  } catch (const SourceError& error) {
    return error.diagnostic().message;
  }
}

const Program& KernelState::program(Target target, const targets::EmitOptions& how) {
  if (const Program* packaged = compiled_.program(target); packaged != nullptr && how == targets::EmitOptions{}) {
    return *packaged;
  }
  const std::scoped_lock lock(programs_mutex_);
  const auto found =
      std::ranges::find_if(programs_, [&](const Emitted& old) { return old.target == target && old.how == how; });
  const Emitted& emitted = found != programs_.end() ? *found : programs_.emplace_back(target, how, emit(target, how));
  if (const auto* problem = std::get_if<std::string>(&emitted.code)) throw Error(*problem);
  return std::get<Program>(emitted.code);
}

const Program& KernelState::interpreted() {
  const std::scoped_lock lock(programs_mutex_);
  if (interpreted_) return *interpreted_;
  if (compiled_.ir.empty()) fail("its package has no IR to interpret");
  return interpreted_.emplace(Program{.requirements = targets::derive_requirements(*module())});
}

const std::vector<uint32_t>& KernelState::wide_buffers() {
  const std::scoped_lock lock(programs_mutex_);
  if (wide_buffers_) return *wide_buffers_;
  return wide_buffers_.emplace(compiled_.ir.empty() ? std::vector<uint32_t>{} : find_wide_buffers(*module()));
}

const hal::Pipeline& KernelState::pipeline(const DeviceState& device, const Program& program) {
  const std::scoped_lock lock(pipelines_mutex_);
  detail::PipelineStore& store = **stores_.insert(device.pipelines()).first;
  if (const hal::Pipeline* made = store.find(*this, program)) return *made;
  const detail::Traced traced("compile");
  return store.add(*this, program, device.backend().create_pipeline(compiled_, program));
}

KernelState::~KernelState() {
  for (const auto& store : stores_) store->remove(*this);
}

}  // namespace spate
