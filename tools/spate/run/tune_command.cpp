#include <algorithm>
#include <cerrno>
#include <set>

#include <fmt/ranges.h>
#include <unistd.h>

#include "console.hpp"
#include "packages.hpp"
#include "run/arguments.hpp"
#include "run/launch.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/measure/timer.hpp"
#include "spate/runtime/tuning/agreement.hpp"
#include "spate/runtime/tuning/store.hpp"
#include "spate/runtime/tuning/tune.hpp"

namespace spate::cli {
namespace {

/// This program compiles the library, so it can't hold it. The benchmarks do, with shapes and references.
[[noreturn]] void tune_library(const TuneCommand& command) {
  std::vector<std::string> words{executable_folder() / "spate-bench-kernels", "--tune", "--seconds",
                                 fmt::format("{}", command.seconds)};
  if (command.backend) words.append_range(std::array<std::string, 2>{"--backend", *command.backend});
  if (!command.dtype.empty()) words.append_range(std::array<std::string, 2>{"--dtype", command.dtype});
  if (command.warm) words.emplace_back("--warm");
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  execv(pointers[0], pointers.data());
  const std::string cause = std::generic_category().message(errno);
  fail("cannot start {}, which tunes the library: {}; it is built with SPATE_BUILD_HUB and SPATE_BUILD_TESTS", words[0],
       cause);
}

/// Every variant and tuning, with the IR that a package of them would have. None when it has reported why.
std::optional<Package> operation_of(const TuneCommand& command) {
  if (command.kernel.empty())
    throw UsageError(fmt::format("name an operation of {}; `spate list` shows them", command.input));
  if (command.kernel.contains('/')) {
    throw UsageError(
        fmt::format("`tune` compares all kernels of an operation: give a kernel_name, not {}", command.kernel));
  }
  Package package;
  if (is_package(command.input)) {
    package = read_package(command.input);
  } else {
    driver::Options options = command.options;
    options.kernels = {command.kernel};
    options.targets.clear();
    driver::Compilation compilation = driver::compile({command.input}, options);
    print_message(compilation.diagnostics.render());
    if (compilation.diagnostics.has_errors()) return std::nullopt;
    package = std::move(compilation.package);
  }
  std::vector<Attributes> all;
  std::set<std::string> dtypes;
  for (const CompiledKernel& kernel : package.kernels) {
    all.push_back(kernel.info.attributes);
    if (all.back().kernel_name == command.kernel) dtypes.insert(all.back().dtype);
  }
  if (dtypes.empty()) fail("{}", driver::describe_missing_kernel(command.kernel, all));
  if (command.dtype.empty() ? dtypes.size() > 1 : !dtypes.contains(command.dtype)) {
    fail("`{}` comes in {}; name one with --dtype", command.kernel, fmt::join(dtypes, ", "));
  }
  std::erase_if(package.kernels, [&](const CompiledKernel& kernel) {
    const Attributes& own = kernel.info.attributes;
    return own.kernel_name != command.kernel || (!command.dtype.empty() && own.dtype != command.dtype) ||
           (!command.domain.empty() && own.domain != command.domain);
  });
  if (package.kernels.empty()) fail("the domain {} has no such `{}`", command.domain, command.kernel);
  return package;
}

/// The first kernel, as if it did all that any of them does.
KernelInfo interface_of(const Package& operation) {
  KernelInfo whole = operation.kernels.front().info;
  for (const CompiledKernel& kernel : operation.kernels) {
    if (const std::string& domain = kernel.info.attributes.domain; domain != whole.attributes.domain) {
      fail("`{}` is in the domains {} and {}; name one with --domain", whole.attributes.kernel_name,
           whole.attributes.domain, domain);
    }
    if (kernel.info.float_mode != FloatMode::Exact) whole.float_mode = kernel.info.float_mode;
    for (Parameter& parameter : whole.parameters) {
      const auto own = std::ranges::find(kernel.info.parameters, parameter.name, &Parameter::name);
      if (own == kernel.info.parameters.end()) continue;
      parameter.reads |= own->reads;
      parameter.writes |= own->writes;
    }
  }
  return whole;
}

std::vector<Agreement::Output> outputs_of(const KernelInfo& kernel, std::span<const Argument> arguments,
                                          std::optional<double> tolerance) {
  // Sums of 16-bit numbers may have been rounded to 16 bits on the way to an f32.
  const double of_dtype = usual_tolerance(scalar_named(kernel.attributes.dtype).value_or(Scalar::F32));
  std::vector<Agreement::Output> outputs;
  for (const Argument& argument : arguments) {
    const Parameter& parameter = *std::ranges::find(kernel.parameters, argument.name, &Parameter::name);
    if (!parameter.writes) continue;
    const double usual =
        kernel.float_mode == FloatMode::Exact ? 0 : std::max(of_dtype, usual_tolerance(parameter.scalar));
    outputs.push_back({parameter.name, std::get<Buffer>(argument.value), parameter.scalar, tolerance.value_or(usual)});
  }
  return outputs;
}

}  // namespace

Exit execute(const TuneCommand& command) {
  expect_timed_backend(command);
  if (command.input.empty()) tune_library(command);
  std::optional<Package> operation = operation_of(command);
  if (!operation) return Exit::Fault;
  const KernelInfo kernel = interface_of(*operation);
  Registry registry({.allow_experimental = command.experimental});
  registry.add(std::move(*operation));

  Device& device = requested_device(command);
  Recorder recorder(device);
  const Arguments given(kernel, command.arguments, recorder);
  recorder.finish().run();
  const std::vector<Argument> arguments = given.for_dispatch();
  Agreement agreement(device, outputs_of(kernel, arguments, command.tolerance));
  const auto record = [&](Launch how) {
    how.groups = command.groups;
    launch(how, kernel.attributes.domain, kernel.attributes.kernel_name, arguments);
  };
  const Workload work{kernel.attributes.dtype, record, [&] { agreement.reset(); }, [&] { agreement.check(); }};

  store_winners({});  // A file that can't be written shouldn't cost a long wait.
  Timer timer(device, {.most_runs = 100'000, .seconds = command.seconds, .flush = !command.warm});
  const TuneResult result = tune(device, registry, work, [&](Recording& recording) {
    if (recording.stats().dispatches == 0) fail("it has no workgroups to time");
    return timer.time(recording).median;
  });
  store_winners(result.winners);
  print_result(to_text(result));
  for (const Winner& winner : result.winners) {
    print_result(fmt::format("stored for {} on {}, in {}\n", winner.shape.empty() ? "every shape" : winner.shape,
                             winner.device, tuning_file().string()));
  }
  if (result.winners.empty()) print_result("nothing is stored, as only one kernel applies\n");
  return result.has_errors() ? Exit::Fault : Exit::Done;
}

}  // namespace spate::cli
