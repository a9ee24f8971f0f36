#pragma once

#include <functional>
#include <span>
#include <string>

#include "spate/runtime/tuning/store.hpp"
#include "spate/tools/bench/kernels/frame/measurement.hpp"

namespace spate::bench {

struct TuneOptions {
  uint32_t samples = 32;
  TimerOptions timer;
  /// Passes over the jobs that would take a software driver minutes.
  bool spare_slow_devices = false;
  StoreOptions store;
};

/// Tunes each job, and stores its winners before the next. Gives whether every way of every job was right.
bool tune_jobs(std::span<const Job> jobs, Device& device, const Registry& registry, const TuneOptions& options,
               const std::function<void(const std::string&)>& print);

}  // namespace spate::bench
