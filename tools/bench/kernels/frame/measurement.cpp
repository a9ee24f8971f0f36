#include "spate/tools/bench/kernels/frame/measurement.hpp"

#include <algorithm>
#include <mutex>

#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/parallel.hpp"
#include "spate/runtime/measure/report.hpp"
#include "spate/runtime/registry/ways.hpp"
#include "spate/tools/bench/kernels/frame/trial.hpp"

namespace spate::bench {
namespace {

using Json = nlohmann::ordered_json;

/// Skips the step if an earlier one has failed.
void attempt(std::string& error, const std::function<void()>& step) {
  try {
    if (error.empty()) step();
  } catch (const std::exception& fault) {
    error = fault.what();
  }
}

class Session {
 public:
  Session(Device& device, const Registry& registry, const MeasureOptions& options,
          const std::function<void(const Measurement&)>& report)
      : device_(device), registry_(registry), options_(options), report_(report) {
    if (!options.check_only) timer_.emplace(device, options.timer);
  }

  void run(const Job& job) {
    Measurement failure{.job = job, .device = device_.info()};
    attempt(failure.error, [&] { run(job, Trial(job, device_, options_.samples)); });
    if (!failure.error.empty()) report(failure);
  }

 private:
  std::vector<Way> ways_of(const Case& work) const {
    std::vector<Way> ways = list_ways(device_, registry_, work.dtype(), work.record);
    const auto is_unwanted = [&](const Way& way) {
      const auto names_it = [&](const std::string& text) { return way.name().contains(text); };
      return !options_.all_ways && std::ranges::none_of(options_.ways, names_it);
    };
    ways.erase(std::remove_if(ways.begin() + 1, ways.end(), is_unwanted), ways.end());
    return ways;
  }

  void run(const Job& job, const Trial& trial) {
    const Case& work = trial.work();
    const std::vector<Way> ways = ways_of(work);
    std::vector<Recording> recordings(ways.size());
    std::vector<std::string> errors(ways.size());
    run_in_parallel(ways.size(), [&](size_t i) {
      attempt(errors[i], [&] { recordings[i] = record_way(device_, registry_, job.dtype, ways[i], work.record); });
    });
    for (size_t i = 0; i < ways.size(); ++i) {
      Measurement result{.job = job,
                         .device = device_.info(),
                         .way = ways[i].name(),
                         .chosen = i == 0,
                         .error = errors[i],
                         .flops = work.flops,
                         .bytes = work.bytes};
      attempt(result.error, [&] {
        trial.reset();
        recordings[i].run();
        trial.check();
        if (timer_) result.timing = timer_->time(recordings[i]);
        if (options_.profile) result.profile = recordings[i].profile();
      });
      report(result);
    }
  }

  void report(const Measurement& measurement) {
    const std::scoped_lock lock(mutex_);
    report_(measurement);
  }

  Device& device_;
  const Registry& registry_;
  const MeasureOptions& options_;
  const std::function<void(const Measurement&)>& report_;
  std::optional<Timer> timer_;
  std::mutex mutex_;
};

Json json_of(const Job& job) {
  return {{"benchmark", job.benchmark->name}, {"dtype", job.dtype}, {"shape", job.shape()}};
}

std::string line_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

std::string title_of(const Job& job) { return fmt::format("{} {} {}", job.benchmark->name, job.dtype, job.shape()); }

}  // namespace

void measure(std::span<const Job> jobs, Device& device, const Registry& registry, const MeasureOptions& options,
             const std::function<void(const Measurement&)>& report) {
  if (options.samples < 2) fail("a check takes at least 2 samples, not {}", options.samples);
  Session session(device, registry, options, report);
  if (options.check_only) return run_in_parallel(jobs.size(), [&](size_t i) { session.run(jobs[i]); });
  for (const Job& job : jobs) {
    session.run(job);
    device.trim();
  }
}

std::string to_text(const Measurement& measurement) {
  std::string outcome = measurement.error.empty() ? "right" : "FAILED";
  if (const std::optional<Timing>& timing = measurement.timing) {
    outcome = fmt::format("{:>9}  {:>13}  {:>10}", format_quantity(timing->median, "s"),
                          measurement.flops > 0 ? format_quantity(measurement.flops / timing->median, "FLOP/s") : "",
                          format_quantity(measurement.bytes / timing->median, "B/s"));
  }
  return fmt::format("{} {:<48}  {} {} {}\n{}{}", name_of(measurement.device.backend), title_of(measurement.job),
                     outcome, measurement.chosen ? '*' : ' ', measurement.way,
                     measurement.error.empty() ? "" : "  " + measurement.error + "\n",
                     summarise_profile(measurement.profile));
}

std::string to_json(const Measurement& measurement) {
  Json json = json_of(measurement.job);
  json.update({{"runner", name_of(measurement.device.backend)},
               {"device", measurement.device.name},
               {"way", measurement.way},
               {"chosen", measurement.chosen},
               {"flops", measurement.flops},
               {"bytes", measurement.bytes}});
  if (!measurement.error.empty()) json["error"] = measurement.error;
  if (const std::optional<Timing>& timing = measurement.timing) {
    json.update(
        {{"seconds", timing->median}, {"least", timing->least}, {"most", timing->most}, {"runs", timing->runs}});
  }
  return line_of(json);
}

std::string to_text(const Job& job) { return title_of(job) + "\n"; }

std::string to_json(const Job& job) { return line_of(json_of(job)); }

}  // namespace spate::bench
