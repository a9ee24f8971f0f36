#include "spate/runtime/measure/timer.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include "spate/compiler/base/fail.hpp"

namespace spate {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// Several times the last cache of any such device, which no driver tells of in a common way.
uint64_t flush_bytes(const DeviceInfo& device) {
  if (device.backend == Backend::Cpu) return 0;
  const uint64_t bytes = device.kind == DeviceKind::Gpu ? 256 << 20 : 64 << 20;
  return device.memory_bytes == 0 ? bytes : std::min(bytes, device.memory_bytes / 8);
}

}  // namespace

Timer::Timer(Device& device, TimerOptions options) : options_(options) {
  if (options.least_runs == 0 || options.most_runs < options.least_runs) {
    fail("a timing can't take from {} to {} runs", options.least_runs, options.most_runs);
  }
  Recorder recorder(device);
  if (options.flush) recorder.zero(device.allocate(flush_bytes(device.info())));
  flush_ = recorder.finish();
}

Timing Timer::time(Recording& recording) {
  for (uint32_t i = 0; i < options_.warm_ups; ++i) recording.run();
  const bool by_device = options_.warm_ups == 0 || recording.seconds().has_value();

  Timing timing;
  std::vector<double> times;
  const Clock::time_point start = Clock::now();
  while (times.size() < options_.least_runs ||
         (times.size() < options_.most_runs && seconds_since(start) < options_.seconds)) {
    // The run is queued while the flush keeps the device busy, so its timestamps don't include the host's launch.
    flush_.submit();
    if (!by_device) flush_.wait();
    const Clock::time_point submitted = Clock::now();
    recording.run();
    const double on_host = seconds_since(submitted);
    const std::optional<double> on_device = recording.seconds();
    timing.by_device = on_device.has_value();
    times.push_back(on_device.value_or(on_host));
  }
  std::ranges::sort(times);
  timing.median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  timing.least = times.front();
  timing.most = times.back();
  timing.runs = static_cast<uint32_t>(times.size());
  return timing;
}

}  // namespace spate
