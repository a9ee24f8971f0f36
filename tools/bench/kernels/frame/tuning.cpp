#include "spate/tools/bench/kernels/frame/tuning.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/tuning/tune.hpp"
#include "spate/tools/bench/kernels/frame/trial.hpp"

namespace spate::bench {
namespace {

// Each is about a tenth of a second on a few cores.
constexpr double kMostCpuFlops = 2e9;
constexpr double kMostCpuBytes = 128 << 20;

}  // namespace

bool tune_jobs(std::span<const Job> jobs, Device& device, const Registry& registry, const TuneOptions& options,
               const std::function<void(const std::string&)>& print) {
  store_winners({}, options.store);  // A file that can't be written shouldn't cost a long wait.
  Timer timer(device, options.timer);
  const bool is_spared = options.spare_slow_devices && device.info().kind == DeviceKind::Cpu;
  const auto tune_one = [&](const Job& job) -> TuneResult {
    const Trial trial(job, device, options.samples);
    const Case& work = trial.work();
    if (is_spared && (work.flops > kMostCpuFlops || work.bytes > kMostCpuBytes)) {
      print("  passed over: too large for a software driver, unless its sizes are given\n");
      return {};
    }
    if (list_ways(device, registry, job.dtype, work.record).size() == 1) {
      print("  passed over: it has only one way\n");
      return {};
    }
    return tune(device, registry, {job.dtype, work.record, [&] { trial.reset(); }, [&] { trial.check(); }},
                [&](Recording& recording) { return timer.time(recording).median; });
  };

  bool right = true;
  size_t stored = 0;
  for (const Job& job : jobs) {
    print(to_text(job));
    TuneResult result;
    try {
      result = tune_one(job);
    } catch (const Error& error) {
      result.attempts.push_back({.error = error.what()});
    }
    store_winners(result.winners, options.store);
    print(to_text(result));
    right &= !result.has_errors();
    stored += result.winners.size();
    device.trim();
  }
  print(fmt::format("winners stored in {}: {}\n", options.store.file.string(), stored));
  return right;
}

}  // namespace spate::bench
