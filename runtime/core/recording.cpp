#include <algorithm>
#include <cstdio>
#include <functional>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/package/guard.hpp"
#include "spate/runtime/core/detail/trace.hpp"
#include "spate/runtime/core/detail/work.hpp"
#include "spate/runtime/hal/arguments.hpp"

namespace spate {

bool detail::within(const Groups& groups, const Groups& most) {
  return hal::is_empty(groups) || std::ranges::equal(groups, most, std::less_equal());
}

Recording::State::State(DeviceState& owner, detail::Work collected)
    : lease(owner.lease()), backend(owner.backend()), device(backend.info()), work(std::move(collected)) {
  work.plan.dynamic_bytes = work.inputs.values.size();
  work.plan.dynamic_grids = static_cast<uint32_t>(work.grids.size());
  work.inputs.grids.resize(work.grids.size());
  if (work.plan.steps.empty()) return;
  const detail::Traced traced("prepare");
  if (const detail::Trace* trace = detail::Trace::get(); trace != nullptr && trace->has_steps())
    work.plan = detail::one_step_at_a_time(std::move(work.plan));
  commands.reset(backend.prepare(work.plan).release());
}

Recording::State::~State() {
  try {
    if (!detail::exiting()) wait();
  } catch (const std::exception& error) {
    fmt::print(stderr, "warning: work that nobody waited for has failed: {}\n", error.what());
  }
}

void Recording::State::check_guards() const {
  for (const auto& [kernel, operands] : work.guards) {
    const UniformReader uniform = hal::uniform_reader(kernel.info(), operands, work.inputs.values);
    if (const auto objection = guard_objection(kernel.info(), uniform)) fail("{}: {}", kernel.info().id(), *objection);
  }
}

void Recording::State::evaluate_grids() {
  check_guards();
  for (size_t i = 0; i < work.grids.size(); ++i) {
    const KernelInfo& kernel = work.grids[i].kernel.info();
    const auto& dispatch = std::get<hal::Dispatch>(work.plan.steps[work.grids[i].step].action);
    try {
      const Groups groups = detail::evaluate_grid(kernel, dispatch.operands, work.inputs.values);
      if (!detail::within(groups, device.groups)) {
        fail("its dynamic grid has become {} workgroups, and {} takes at most {}; only a fixed grid can be split",
             fmt::join(groups, " x "), device.name, fmt::join(device.groups, " x "));
      }
      work.inputs.grids[i] = hal::is_empty(groups) ? Groups{} : groups;
    } catch (const Error& error) {
      fail("{}: {}", kernel.id(), error.what());
    }
  }
  grids_stale = false;
}

void Recording::State::wait() {
  if (!std::exchange(running, false)) return;
  // If it throws, what an earlier replay left must not pass for this one's result.
  replayed = false;
  const detail::Traced traced("wait");
  commands->wait();
  replayed = true;
  trace_replay();
}

void Recording::State::trace_replay() const {
  detail::Trace* trace = detail::Trace::get();
  if (trace == nullptr) return;
  const std::vector<double> ends = commands->timestamps();
  if (ends.empty()) return;
  trace->add_replay(submitted, ends.back(),
                    work.plan.profiled ? detail::step_times(work, ends) : std::vector<StepTime>());
}

void Recording::State::expect_replayed() {
  if (!replayed) fail("the recording has no result yet: submit it first, or again if it failed");
  wait();
}

Recording::Recording() = default;
Recording::Recording(Recording&&) noexcept = default;
Recording& Recording::operator=(Recording&&) noexcept = default;
Recording::~Recording() = default;

Recording::State& Recording::state() const {
  if (!state_) fail("the recording holds nothing: it was moved from, or never came from a recorder");
  return *state_;
}

void Recording::set_value(const DynamicSlot& uniform, const UniformValue& value) {
  State& own = state();
  own.work.dynamics.set(uniform, value, own.work.inputs.values);
  own.grids_stale = true;
}

void Recording::submit() {
  State& own = state();
  if (own.grids_stale) own.evaluate_grids();
  own.wait();
  own.replayed = false;
  if (own.commands) {
    const detail::Traced traced("submit");
    own.submitted = std::chrono::steady_clock::now();
    own.commands->submit(own.work.inputs);
    own.running = true;
  }
  own.replayed = true;
}

void Recording::wait() { state().wait(); }

std::span<const std::byte> Recording::result(const Readback& readback) {
  State& own = state();
  const uint64_t total = own.work.plan.readback_bytes;
  if (readback.offset > total || readback.bytes > total - readback.offset) {
    fail("a readback of {} bytes at offset {} isn't of this recording, which reads back {} bytes", readback.bytes,
         readback.offset, total);
  }
  own.expect_replayed();
  if (readback.bytes == 0) return {};
  return own.commands->readback().subspan(readback.offset, readback.bytes);
}

std::optional<double> Recording::seconds() {
  State& own = state();
  own.expect_replayed();
  if (!own.commands) return 0.0;
  const std::vector<double> timestamps = own.commands->timestamps();
  return timestamps.empty() ? std::nullopt : std::optional(timestamps.back());
}

RecordingStats Recording::stats() const { return state().work.stats; }

const std::vector<Kernel>& Recording::kernels() const { return state().work.kernels; }

}  // namespace spate
