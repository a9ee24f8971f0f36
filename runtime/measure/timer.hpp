#pragma once

#include <cstdint>

#include "spate/runtime/core/recorder.hpp"

namespace spate {

struct TimerOptions {
  uint32_t warm_ups = 2;
  /// Runs go on until they have taken `seconds` of the host's time, within these two counts.
  uint32_t least_runs = 5;
  uint32_t most_runs = 50;
  double seconds = 0.02;
  /// Overwrites the device's caches before each run, so that inputs come from memory.
  bool flush = true;
};

/// In seconds.
struct Timing {
  double median = 0;
  double least = 0;
  double most = 0;
  uint32_t runs = 0;
  bool by_device = true;  ///< False where the device has no timestamps, and the host's clock stood in.
};

/// Times recordings of one device. It holds the memory that flushes the caches, so keep one for many timings.
class Timer {
 public:
  /// Throws an Error when the options ask for no run.
  explicit Timer(Device& device, TimerOptions options = {});

  /// Replays the recording many times.
  Timing time(Recording& recording);

 private:
  TimerOptions options_;
  Recording flush_;
};

}  // namespace spate
