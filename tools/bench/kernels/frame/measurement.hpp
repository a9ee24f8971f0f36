#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spate/runtime/measure/timer.hpp"
#include "spate/tools/bench/kernels/frame/selection.hpp"

namespace spate::bench {

struct MeasureOptions {
  /// Every variant and tuning, after the registry's own choice.
  bool all_ways = false;
  /// Only the ways whose names hold one of these texts, after the registry's own choice.
  std::vector<std::string> ways;
  /// Jobs then run side by side, which fills the drivers' caches soonest.
  bool check_only = false;
  bool profile = false;
  uint32_t samples = 32;
  TimerOptions timer;
};

/// Of one job, done one way. Work that failed, or gave a wrong result, has no timing.
struct Measurement {
  const Job& job;
  const DeviceInfo& device;
  std::string way;
  bool chosen = true;  ///< It is the registry's own choice.
  std::string error;
  double flops = 0;
  double bytes = 0;
  std::optional<Timing> timing;
  std::vector<StepTime> profile;
};

/// Checks each job, and then times it. `report` is called as results come, by one thread at a time.
void measure(std::span<const Job> jobs, Device& device, const Registry& registry, const MeasureOptions& options,
             const std::function<void(const Measurement&)>& report);

/// Each ends in a newline.
std::string to_text(const Measurement& measurement);
std::string to_json(const Measurement& measurement);
std::string to_text(const Job& job);
std::string to_json(const Job& job);

}  // namespace spate::bench
