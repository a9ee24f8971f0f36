#include <cstdio>

#include <CLI/CLI.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/package.hpp"
#include "spate/tools/bench/kernels/frame/candidates.hpp"
#include "spate/tools/bench/kernels/frame/measurement.hpp"
#include "spate/tools/bench/kernels/frame/tuning.hpp"

namespace {

using namespace spate;

struct Command {
  std::vector<std::string> words;
  std::vector<std::string> cases;
  bench::Selection selection;
  std::vector<std::string> backends;
  std::vector<std::string> candidates;
  std::vector<std::string> defines;
  driver::Options sources;
  bench::MeasureOptions measuring;
  bool list = false;
  bool json = false;
  bool tune = false;
  bool tuned = false;
};

void add_options(CLI::App& app, Command& command) {
  const auto add_list = [&](const char* name, const char* value, std::vector<std::string>& place, const char* help) {
    return app.add_option(name, place, help)->type_name(value)->allow_extra_args(false);
  };
  bench::MeasureOptions& measuring = command.measuring;
  CLI::Option* words =
      app.add_option("WORD", command.words, "A benchmark's name, or NAME=N to change a size of its first shape");
  CLI::Option* shape =
      add_list("--shape", "'NAME=N ...'", command.selection.shapes, "One more such change of the first shape");
  CLI::Option* first =
      app.add_flag("--first-shape", command.selection.first_shape, "Only each benchmark's first shape");
  CLI::Option* dtype = add_list("--dtype", "LIST", command.selection.dtypes, "Only these dtypes")->delimiter(',');
  add_list("--case", "TEXT", command.cases, "In place of all those: a case in full, as --list shows it")
      ->excludes(words, shape, first, dtype);
  add_list("--backend", "LIST", command.backends, "The best one present by default")->delimiter(',');
  app.add_flag("--all-ways", measuring.all_ways, "Every variant and tuning, after the registry's choice");
  add_list("--way", "TEXT", measuring.ways, "Those whose names hold this text, after the registry's choice");
  add_list("--kernels", "PATH", command.candidates, "A source, a folder or a package that adds or replaces kernels");
  add_list("-D", "NAME=VALUE", command.defines, "Set a constant or a tunable of those sources");
  add_list("-I", "DIR", command.sources.include_folders, "Look for their imports here too");
  CLI::Option* prepare =
      app.add_flag("--prepare", measuring.check_only, "Only compile and check, on all cores, to fill the caches");
  app.add_flag("--profile", measuring.profile, "Show the time of each kernel in an operation")->excludes(prepare);
  app.add_option("--samples", measuring.samples, "How many elements of each output are checked")->capture_default_str();
  const auto time_for = [&measuring](double seconds) {
    measuring.timer.seconds = seconds;
    measuring.timer.most_runs = UINT32_MAX;
  };
  app.add_option_function<double>("--seconds", time_for, "About how long each timing takes; by default at most 0.02")
      ->check(CLI::Range(0.0, 3600.0));
  app.add_flag("!--warm", measuring.timer.flush, "Leave the inputs in the device's caches between runs");
  app.add_flag("--list", command.list, "Show the cases, and run none");
  app.add_flag("--json", command.json, "Print a line of JSON for each result");
  app.add_flag("--tuned", command.tuned, "Let the registry use the stored winners");
  app.add_flag("--tune", command.tune, "Find each case's fastest way, and store it")
      ->excludes("--tuned", "--json", "--prepare", "--profile", "--all-ways", "--way");
}

std::vector<bench::Job> jobs_of(const Command& command) {
  std::vector<bench::Job> jobs;
  jobs.reserve(command.cases.size());
  for (const std::string& text : command.cases) jobs.push_back(bench::parse_job(bench::registered_benchmarks(), text));
  if (!jobs.empty()) return jobs;

  bench::Selection selection = command.selection;
  std::string sizes;
  for (const std::string& word : command.words) {
    if (word.contains('=')) {
      sizes += word + ' ';
    } else {
      selection.names.push_back(word);
    }
  }
  if (!sizes.empty() && selection.shapes.empty()) selection.shapes.emplace_back();
  for (std::string& shape : selection.shapes) shape.insert(0, sizes);
  return bench::select_jobs(bench::registered_benchmarks(), selection);
}

std::vector<Device*> devices_of(const Command& command) {
  if (command.backends.empty()) return {&Device::shared()};
  std::vector<Device*> devices;
  for (const std::string& name : command.backends) {
    const std::optional<Backend> backend = backend_named(name);
    if (!backend) fail("{:?} is no back end; `spate devices` lists them", name);
    devices.push_back(&Device::shared(backend));
  }
  return devices;
}

Registry registry_of(const Command& command) {
  if (command.candidates.empty() && !command.defines.empty()) fail("-D is for the sources that --kernels names");
  driver::Options options = command.sources;
  for (const std::string& define : command.defines) {
    const size_t sign = define.find('=');
    if (sign == std::string::npos) fail("-D must be NAME=VALUE, not {:?}", define);
    options.defines.emplace_back(define.substr(0, sign), define.substr(sign + 1));
  }
  Registry registry({.allow_experimental = !command.candidates.empty(),
                     .winners = command.tuned ? stored_winners() : std::vector<Winner>()});
  registry.add(bench::with_candidates(kernels::package(), command.candidates, options));
  return registry;
}

bool tune(const Command& command, std::span<const bench::Job> jobs, Device& device, const Registry& registry) {
  const bool has_sizes = !command.cases.empty() || !command.selection.shapes.empty() ||
                         std::ranges::any_of(command.words, [](const std::string& word) { return word.contains('='); });
  const bench::TuneOptions options{
      .samples = command.measuring.samples, .timer = command.measuring.timer, .spare_slow_devices = !has_sizes};
  return bench::tune_jobs(jobs, device, registry, options, [](const std::string& text) {
    fmt::print("{}", text);
    (void)std::fflush(stdout);
  });
}

/// Whether every result was right.
bool run(const Command& command) {
  const auto print = [&](const auto& item) {
    fmt::print("{}", command.json ? to_json(item) : to_text(item));
    (void)std::fflush(stdout);
  };
  const std::vector<bench::Job> jobs = jobs_of(command);
  if (command.list) {
    std::ranges::for_each(jobs, print);
    return true;
  }
  const Registry registry = registry_of(command);
  bool right = true;
  for (Device* device : devices_of(command)) {
    if (!command.json) fmt::print("# {}: {}\n", name_of(device->info().backend), device->info().name);
    if (command.tune) {
      right &= tune(command, jobs, *device, registry);
      continue;
    }
    bench::measure(jobs, *device, registry, command.measuring, [&](const bench::Measurement& measurement) {
      right &= measurement.error.empty();
      print(measurement);
    });
  }
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Checks the library's operations, and times them on the device.", "spate-bench-kernels");
  Command command;
  add_options(app, command);
  try {
    app.parse(argc, argv);
    return run(command) ? 0 : 1;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "spate-bench-kernels: error: {}\n", error.what());
    return 1;
  }
}
