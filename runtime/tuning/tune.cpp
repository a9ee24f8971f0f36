#include "spate/runtime/tuning/tune.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/parallel.hpp"
#include "spate/runtime/measure/report.hpp"
#include "spate/runtime/registry/steering.hpp"

namespace spate {
namespace {

/// Under this, a gain is as likely noise.
constexpr double kLeastGain = 0.02;
constexpr double kNever = std::numeric_limits<double>::infinity();

/// A decision's subject, shape class and usual option: all that a winner can tell apart.
using Key = std::array<std::string, 3>;
using Pins = std::map<Key, std::string>;

Key key_of(const Decision& decision) { return {decision.subject, decision.shape, decision.options[decision.own]}; }

size_t pinned_option(const Pins& pins, const Decision& decision) {
  const auto pin = pins.find(key_of(decision));
  if (pin == pins.end()) return decision.own;
  const auto found = std::ranges::find(decision.options, pin->second);
  return found != decision.options.end() ? found - decision.options.begin() : decision.own;
}

/// What the work decides under some pins.
struct Trace {
  std::vector<Decision> decisions;
  std::vector<std::string> taken;  ///< For each of them.
  std::string error;
};

class Tuner {
 public:
  Tuner(Device& device, const Registry& registry, const Workload& work, const Stopwatch& stopwatch)
      : device_(device), registry_(registry), work_(work), stopwatch_(stopwatch) {}

  TuneResult tune() && {
    const Pins pins = settle({}, {});
    result_.best = attempt(pins);
    const Attempt& best = result_.attempts[result_.best];
    if (!best.error.empty()) fail("no way gives a right result:\n{}", to_text(result_));

    const DeviceInfo& info = device_.info();
    std::set<Key> done;
    for (const Decision& decision : trace(pins).decisions) {
      const auto pin = pins.find(key_of(decision));
      if (pin == pins.end() || !done.insert(pin->first).second) continue;
      std::vector operations{decision.subject};
      if (!decision.of_kernels) operations.assign(operations_.begin(), operations_.end());
      result_.winners.push_back({.device = device_key(info),
                                 .driver = info.driver,
                                 .subject = decision.subject,
                                 .shape = decision.shape,
                                 .usual = decision.options[decision.own],
                                 .option = pin->second,
                                 .operations = operations,
                                 .hash = registry_.hash_of(operations),
                                 .seconds = best.seconds});
    }
    return std::move(result_);
  }

 private:
  Recording record(Steering steering) const {
    const Registry steered = registry_.steered(std::move(steering));
    Recorder recorder(device_);
    work_.record({.recorder = recorder, .registry = steered, .dtype = work_.dtype});
    return recorder.finish();
  }

  Recording record(const Pins& pins) const {
    return record(Steering{.choose = [&](const Decision& decision) { return pinned_option(pins, decision); }});
  }

  Trace trace(const Pins& pins) {
    Trace found;
    const auto choose = [&](const Decision& decision) {
      const size_t chosen = pinned_option(pins, decision);
      if (!decision.recorded) return chosen;
      found.decisions.push_back(decision);
      found.taken.push_back(decision.options[chosen]);
      if (decision.of_kernels) operations_.insert(decision.subject);
      return chosen;
    };
    try {
      record(Steering{.choose = choose, .dry = true});
    } catch (const Error& error) {
      found.error = error.what();
    }
    return found;
  }

  /// Checks and times a way, unless that has been done. Gives its place among the attempts.
  size_t attempt(const Pins& pins) {
    const Trace found = trace(pins);
    const auto [known, is_new] = attempts_.try_emplace(found.taken, result_.attempts.size());
    if (!is_new) return known->second;
    Way way;
    for (const std::string& option : found.taken) {
      if (!std::ranges::contains(way.taken, option)) way.taken.push_back(option);
    }
    Attempt& made = result_.attempts.emplace_back(way.name(), kNever, found.error);
    if (!made.error.empty()) return known->second;
    try {
      Recording recording = record(pins);
      work_.reset();
      recording.run();
      work_.check();
      made.seconds = stopwatch_(recording);
    } catch (const Error& error) {
      made.error = error.what();
    }
    return known->second;
  }

  /// Making pipelines takes far longer than timing them, and the kernels keep theirs.
  void make_pipelines(const std::vector<Pins>& ways) const {
    run_in_parallel(ways.size(), [&](size_t at) {
      try {
        record(ways[at]);
      } catch (const std::exception&) {
        return;  // Its attempt meets the same fault, and reports it.
      }
    });
  }

  /// The decisions that every one of the ways makes.
  std::set<Key> shared_by(const std::vector<Pins>& ways) {
    std::map<Key, std::set<const Pins*>> makers;
    for (const Pins& way : ways) {
      for (const Decision& decision : trace(way).decisions) makers[key_of(decision)].insert(&way);
    }
    std::set<Key> shared;
    for (const auto& [key, found] : makers) {
      if (found.size() == ways.size()) shared.insert(key);
    }
    return shared;
  }

  /// Pins one decision, and those that only some of its options lead to.
  Pins settle(const Decision& decision, const Pins& pins, std::set<Key> left_for_later) {
    std::vector<Pins> ways(decision.options.size(), pins);
    for (size_t at = 0; at < ways.size(); ++at) ways[at][key_of(decision)] = decision.options[at];
    std::swap(ways[0], ways[decision.own]);
    make_pipelines(ways);
    left_for_later.merge(shared_by(ways));

    Pins best;
    double least = kNever;
    for (const Pins& way : ways) {
      Pins settled = settle(way, left_for_later);
      const size_t at = attempt(settled);
      const double seconds = result_.attempts[at].seconds * (best.empty() ? 1 - kLeastGain : 1);
      if (!best.empty() && seconds >= least) continue;
      best = std::move(settled);
      least = seconds;
    }
    return best;
  }

  Pins settle(Pins pins, const std::set<Key>& left_for_later) {
    for (;;) {
      const Trace found = trace(pins);
      const auto open = std::ranges::find_if(found.decisions, [&](const Decision& decision) {
        const Key key = key_of(decision);
        return decision.options.size() > 1 && !pins.contains(key) && !left_for_later.contains(key);
      });
      if (open == found.decisions.end()) return pins;
      pins = settle(*open, pins, left_for_later);
    }
  }

  Device& device_;
  const Registry& registry_;
  const Workload& work_;
  const Stopwatch& stopwatch_;
  TuneResult result_;
  std::map<std::vector<std::string>, size_t> attempts_;  ///< By the options that they took.
  std::set<std::string> operations_;
};

}  // namespace

bool TuneResult::has_errors() const { return !std::ranges::all_of(attempts, &std::string::empty, &Attempt::error); }

TuneResult tune(Device& device, const Registry& registry, const Workload& work, const Stopwatch& stopwatch) {
  return Tuner(device, registry, work, stopwatch).tune();
}

std::string to_text(const TuneResult& result) {
  std::string text;
  for (const Attempt& attempt : result.attempts) {
    if (!attempt.error.empty()) {
      text += fmt::format("{:>10}  {}{}{}\n", "FAILED", attempt.way, attempt.way.empty() ? "" : ": ", attempt.error);
      continue;
    }
    text += fmt::format("{:>10}  {}{}{}\n", format_quantity(attempt.seconds, "s"), attempt.way,
                        &attempt == result.attempts.data() ? "  (default)" : "",
                        &attempt == &result.attempts[result.best] ? "  (winner)" : "");
  }
  return text;
}

}  // namespace spate
