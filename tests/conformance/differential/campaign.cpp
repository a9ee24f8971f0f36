#include "campaign.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

#include "generator.hpp"
#include "shrink.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::test::differential {
namespace {

using Clock = std::chrono::steady_clock;

/// The host's compiler takes far longer to start than to compile a kernel.
constexpr uint64_t kShimBatch = 6;

struct Fault {
  std::string stage;
  std::string text;
  bool is_difference = false;
};

/// A compiled case, with the interpreter's result at each subgroup size so far.
struct Subject {
  Case tested;
  Kernel kernel;
  std::map<uint32_t, Memory> expected;

  const Program& program(const Runner& runner) const { return *kernel.compiled().program(runner.target); }
};

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

bool lacks_features(const Runner& runner, const Subject& subject) {
  if (runner.device == nullptr) return false;
  Features has = runner.device->info().features;
  // The runtime does without these.
  has.add(Feature::DeviceAddresses);
  return (subject.program(runner).requirements.features.bits & ~has.bits) != 0;
}

/// `batch` may hold the subject's CUDA already, at `index`.
std::optional<Fault> check(const Runner& runner, Subject& subject, const CudaShim* batch = nullptr, size_t index = 0) {
  const Case& tested = subject.tested;
  std::string stage = "interpreter";
  try {
    Memory& expected = subject.expected[runner.subgroup_size];
    if (expected.empty()) expected = run_on(Device::interpreter(runner.subgroup_size), tested, subject.kernel);
    stage = runner.name;
    const Memory actual = runner.device != nullptr ? run_on(*runner.device, tested, subject.kernel)
                          : batch != nullptr
                              ? run_on(*batch, index, tested, subject.kernel)
                              : run_on(CudaShim(std::span(&subject.program(runner), 1)), 0, tested, subject.kernel);
    if (auto text = first_difference(tested, expected, actual)) return Fault{stage, std::move(*text), true};
    return std::nullopt;
  } catch (const std::exception& error) {
    return Fault{stage, error.what()};
  }
}

/// None when some program doesn't compile; each is then compiled alone, which shows the one at fault.
std::optional<CudaShim> compile_together(const Runner& runner, const std::vector<Subject>& subjects) {
  std::vector<Program> programs;
  programs.reserve(subjects.size());
  for (const Subject& subject : subjects) programs.push_back(subject.program(runner));
  try {
    return CudaShim(programs);
  } catch (const Error&) {
    return std::nullopt;
  }
}

class Workers {
 public:
  explicit Workers(const Campaign& campaign) : campaign_(campaign) {}

  Outcome run() && {
    {
      std::vector<std::jthread> threads(std::max(1U, std::thread::hardware_concurrency()));
      for (std::jthread& thread : threads) thread = std::jthread([this] { work(); });
    }
    for (auto& [name, tally] : outcome_) std::ranges::sort(tally.failed_seeds);
    return std::move(outcome_);
  }

 private:
  void work() {
    const uint64_t step = std::ranges::contains(campaign_.runners, nullptr, &Runner::device) ? kShimBatch : 1;
    while (!campaign_.seconds || seconds_since(start_) < static_cast<double>(*campaign_.seconds)) {
      const uint64_t first = next_.fetch_add(step);
      if (first >= campaign_.runs) return;
      std::vector<Subject> subjects = prepare(campaign_.first_seed + first, std::min(step, campaign_.runs - first));
      for (const Runner& runner : campaign_.runners) try_all(runner, subjects);
    }
  }

  Subject compile(const Case& tested, const std::vector<Runner>& runners) const {
    CompiledKernel compiled = compile_case(tested, runners);
    if (campaign_.tamper) std::ranges::for_each(compiled.programs, campaign_.tamper);
    return {tested, Kernel(std::move(compiled))};
  }

  std::vector<Subject> prepare(uint64_t first_seed, uint64_t count) {
    const Clock::time_point start = Clock::now();
    std::vector<Subject> subjects;
    for (uint64_t i = 0; i < count; ++i) {
      const Case tested = generate(first_seed + i);
      try {
        subjects.push_back(compile(tested, campaign_.runners));
      } catch (const std::exception& error) {
        const Fault fault{"compiler", error.what()};
        if (count_failure(tested, fault)) report(tested, tested, fault);
      }
    }
    add("compiler", {.agreed = subjects.size(), .seconds = seconds_since(start)});
    return subjects;
  }

  void try_all(const Runner& runner, std::vector<Subject>& subjects) {
    const Clock::time_point start = Clock::now();
    const std::optional<CudaShim> batch = runner.device == nullptr ? compile_together(runner, subjects) : std::nullopt;
    Tally tally;
    for (size_t i = 0; i < subjects.size(); ++i) {
      if (lacks_features(runner, subjects[i])) {
        ++tally.skipped;
      } else if (const auto fault = check(runner, subjects[i], batch ? &*batch : nullptr, i)) {
        if (count_failure(subjects[i].tested, *fault)) shrink_and_report(runner, subjects[i].tested, *fault);
      } else {
        ++tally.agreed;
      }
    }
    tally.seconds = seconds_since(start);
    add(runner.name, tally);
  }

  void add(const std::string& name, const Tally& more) {
    const std::scoped_lock lock(mutex_);
    Tally& tally = outcome_[name];
    tally.agreed += more.agreed;
    tally.skipped += more.skipped;
    tally.seconds += more.seconds;
  }

  /// Whether to report it in full. A back end gets only its share of the reports, so that it can't hide another's.
  bool count_failure(const Case& tested, const Fault& fault) {
    const std::scoped_lock lock(mutex_);
    std::vector<uint64_t>& seeds = outcome_[fault.stage].failed_seeds;
    if (std::ranges::contains(seeds, tested.seed)) return false;
    seeds.push_back(tested.seed);
    return (seeds.size() - 1) * campaign_.runners.size() < campaign_.most_reports &&
           reports_++ < campaign_.most_reports;
  }

  void shrink_and_report(const Runner& runner, const Case& tested, Fault fault) {
    const Case smallest = shrink(tested, [&](const Case& smaller) {
      try {
        Subject subject = compile(smaller, {runner});
        const std::optional<Fault> found = check(runner, subject);
        if (!found || found->stage != fault.stage || found->is_difference != fault.is_difference) return false;
        fault = *found;
        return true;
      } catch (const std::exception&) {
        return false;
      }
    });
    report(tested, smallest, fault);
  }

  void report(const Case& tested, const Case& smallest, const Fault& fault) {
    std::string text = fmt::format("seed {} on {}, in the {} mode: {}\n", tested.seed, fault.stage,
                                   tested.exact ? "exact" : "default", fault.text);
    if (smallest.source != tested.source) {
      size_t start = 0;
      for (size_t i = 0; i < smallest.first_removable_line; ++i) start = smallest.source.find('\n', start) + 1;
      text += "It shrinks to:\n" + smallest.source.substr(start);
    }
    const std::scoped_lock lock(mutex_);
    if (campaign_.keep) {
      write_file(*campaign_.keep / fmt::format("seed_{}.splash", tested.seed), tested.source);
      write_file(*campaign_.keep / fmt::format("seed_{}_{}.splash", tested.seed, fault.stage), smallest.source);
    }
    campaign_.on_report(text);
  }

  const Campaign& campaign_;
  Clock::time_point start_ = Clock::now();
  std::atomic<uint64_t> next_ = 0;
  std::mutex mutex_;
  Outcome outcome_;
  size_t reports_ = 0;
};

}  // namespace

Outcome run_campaign(const Campaign& campaign) {
  if (campaign.keep) std::filesystem::create_directories(*campaign.keep);
  return Workers(campaign).run();
}

std::string summarise(const Outcome& outcome) {
  constexpr size_t kMostSeeds = 20;
  std::string text;
  for (const auto& [name, tally] : outcome) {
    const std::vector<uint64_t>& seeds = tally.failed_seeds;
    text += fmt::format("{}: {} passed, {} skipped, {} failed, in {:.1f} s of threads' time", name, tally.agreed,
                        tally.skipped, seeds.size(), tally.seconds);
    for (size_t i = 0; i < std::min(seeds.size(), kMostSeeds); ++i)
      text += fmt::format("{} {}", i == 0 ? "; seeds" : ",", seeds[i]);
    text += seeds.size() > kMostSeeds ? ", ...\n" : "\n";
  }
  return text;
}

}  // namespace spate::test::differential
