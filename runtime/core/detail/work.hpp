#pragma once

#include <chrono>
#include <memory>
#include <unordered_set>
#include <vector>

#include "spate/runtime/core/detail/exit.hpp"
#include "spate/runtime/core/detail/operands.hpp"
#include "spate/runtime/core/recorder.hpp"

namespace spate {
namespace detail {

/// A dispatch whose grid depends on a dynamic uniform.
struct DynamicGrid {
  Kernel kernel;
  size_t step = 0;
};

/// A dispatch whose guard does.
struct DynamicGuard {
  Kernel kernel;
  std::vector<hal::Operand> operands;
};

/// What a recorder collects, and hands to a recording.
struct Work {
  hal::Plan plan;
  hal::Inputs inputs;
  DynamicLayout dynamics;
  std::vector<DynamicGrid> grids;
  std::vector<DynamicGuard> guards;
  RecordingStats stats;
  std::vector<size_t> first_steps;  ///< Where each of `kernels` starts in the plan.

  // These own what the plan points to.
  std::vector<Kernel> kernels;
  std::unordered_set<std::shared_ptr<Allocation>> allocations;
};

bool within(const Groups& groups, const Groups& most);

/// The same plan, with a timestamp after each step.
hal::Plan one_step_at_a_time(hal::Plan plan);
std::vector<StepTime> step_times(const Work& work, std::span<const double> ends);

}  // namespace detail

struct Recording::State {
  State(DeviceState& owner, detail::Work collected);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  void check_guards() const;
  void evaluate_grids();
  void wait();
  void trace_replay() const;
  /// Waits; throws an Error when there has been no replay.
  void expect_replayed();

  std::shared_ptr<const void> lease;
  hal::Device& backend;
  const DeviceInfo& device;
  detail::Work work;
  detail::Held<hal::Commands> commands;  ///< None when the plan has no steps.
  std::chrono::steady_clock::time_point submitted;
  bool grids_stale = true;
  bool running = false;
  bool replayed = false;
};

}  // namespace spate
