#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/core/detail/work.hpp"

namespace spate {
namespace {

StepTime describe_step(const detail::Work& work, size_t index) {
  const hal::Action& action = work.plan.steps[index].action;
  if (const auto* copy = std::get_if<hal::Copy>(&action)) return {.action = "copy", .bytes = copy->from.bytes};
  if (const auto* zero = std::get_if<hal::Zero>(&action)) return {.action = "zero", .bytes = zero->range.bytes};
  if (const auto* read = std::get_if<hal::Read>(&action)) return {.action = "read", .bytes = read->from.bytes};
  const auto& dispatch = std::get<hal::Dispatch>(action);
  const auto later = std::ranges::upper_bound(work.first_steps, index);
  StepTime step{.kernel = work.kernels[later - work.first_steps.begin() - 1],
                .action = "dispatch",
                .groups = dispatch.dynamic_grid ? work.inputs.grids[*dispatch.dynamic_grid] : dispatch.groups};
  for (const hal::Operand& operand : dispatch.operands) step.bytes += operand.view.bytes;
  return step;
}

}  // namespace

hal::Plan detail::one_step_at_a_time(hal::Plan plan) {
  plan.profiled = true;
  for (uint32_t i = 1; i < plan.steps.size(); ++i) {
    plan.steps[i].barrier = true;
    plan.steps[i].after = {i - 1};
  }
  return plan;
}

std::vector<StepTime> detail::step_times(const Work& work, std::span<const double> ends) {
  std::vector<StepTime> steps;
  double start = 0;
  for (size_t i = 0; i < ends.size(); ++i) {
    StepTime& step = steps.emplace_back(describe_step(work, i));
    step.start = start;
    step.seconds = std::max(ends[i] - start, 0.0);
    start += step.seconds;
  }
  return steps;
}

std::vector<StepTime> Recording::profile() {
  State& own = state();
  if (!own.commands) return {};
  if (own.grids_stale) own.evaluate_grids();
  own.wait();
  const hal::Plan plan = detail::one_step_at_a_time(own.work.plan);
  const std::unique_ptr<hal::Commands> commands = own.backend.prepare(plan);
  commands->submit(own.work.inputs);
  commands->wait();
  const std::vector<double> ends = commands->timestamps();
  if (ends.empty()) fail("a profile needs timestamps, which {} doesn't give", own.device.name);
  return detail::step_times(own.work, ends);
}

}  // namespace spate
