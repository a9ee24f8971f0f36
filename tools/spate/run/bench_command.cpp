#include <fmt/format.h>

#include "console.hpp"
#include "run/arguments.hpp"
#include "run/ceilings.hpp"
#include "run/launch.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/measure/report.hpp"
#include "spate/runtime/measure/timer.hpp"
#include "staged_files.hpp"

namespace spate::cli {
namespace {

/// Each buffer counts once for being read, and once for being written.
double bytes_moved(const KernelInfo& kernel, const std::vector<Argument>& arguments) {
  uint64_t bytes = 0;
  for (const Argument& argument : arguments) {
    const auto* buffer = std::get_if<Buffer>(&argument.value);
    const Parameter& parameter = *std::ranges::find(kernel.parameters, argument.name, &Parameter::name);
    if (buffer != nullptr) bytes += (parameter.reads ? buffer->bytes() : 0) + (parameter.writes ? buffer->bytes() : 0);
  }
  return static_cast<double>(bytes);
}

std::string share_of(std::optional<double> rate, double ceiling, std::string_view unit) {
  if (!rate) return fmt::format("the ceiling is {}; --flops gives the kernel's share", format_quantity(ceiling, unit));
  return fmt::format("{}, {:.1f}% of {}", format_quantity(*rate, unit), 100 * *rate / ceiling,
                     format_quantity(ceiling, unit));
}

std::string describe(const Timing& timing) {
  return fmt::format("{} (median of {} runs, from {} to {}{})", format_quantity(timing.median, "s"), timing.runs,
                     format_quantity(timing.least, "s"), format_quantity(timing.most, "s"),
                     timing.by_device ? "" : ", by the host's clock");
}

}  // namespace

Exit execute(const BenchCommand& command) {
  expect_timed_backend(command);
  Device& device = requested_device(command);
  const DeviceInfo& info = device.info();
  const std::optional<Kernel> kernel = requested_kernel(command, info.backend);
  if (!kernel) return Exit::Fault;

  Recorder recorder(device);
  const Arguments arguments(kernel->info(), command.arguments, recorder);
  recorder.finish().run();
  record_launch(recorder, *kernel, arguments, command);
  Recording recording = recorder.finish();
  if (recording.stats().dispatches == 0) fail("{} has no workgroups to time", kernel->info().id());
  const Timing timing =
      Timer(device, {.most_runs = UINT32_MAX, .seconds = command.seconds, .flush = !command.warm}).time(recording);
  if (!command.trace.empty()) {
    StagedFiles files({command.input});
    files.add(command.trace, perfetto_trace(recording.profile(), info));
    files.commit();
  }

  const Ceilings ceilings = measure_ceilings(device);
  const double bytes = command.bytes.value_or(bytes_moved(kernel->info(), arguments.for_dispatch()));
  const std::optional<double> rate = command.flops.transform([&](double flops) { return flops / timing.median; });
  print_result(format_table({
      {"kernel", kernel->info().id()},
      {"device", fmt::format("{} ({})", info.name, name_of(info.backend))},
      {"time", describe(timing)},
      {"memory", share_of(bytes / timing.median, ceilings.bytes, "B/s")},
      {"f32 arithmetic", share_of(rate, ceilings.flops, "FLOP/s")},
      {"matrix units", ceilings.matrix_flops ? share_of(rate, *ceilings.matrix_flops, "FLOP/s") : "none in use"},
  }));
  return Exit::Done;
}

}  // namespace spate::cli
