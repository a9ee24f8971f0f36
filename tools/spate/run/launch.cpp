#include "run/launch.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "console.hpp"
#include "packages.hpp"
#include "spate/compiler/base/fail.hpp"

namespace spate::cli {
namespace {

void check_unambiguous(const std::string& name, const std::vector<std::string>& ids) {
  if (ids.size() > 1) fail("`{}` names {} kernels; give one's id: {}", name, ids.size(), fmt::join(ids, ", "));
}

CompiledKernel kernel_from_package(const LaunchCommand& command) {
  Package package = read_package(command.input);
  std::vector<Attributes> all;
  std::vector<std::string> ids;
  CompiledKernel* found = nullptr;
  for (CompiledKernel& kernel : package.kernels) {
    all.push_back(kernel.info.attributes);
    if (!driver::is_the_one_named(kernel.info.attributes, command.kernel)) continue;
    ids.push_back(kernel.info.id());
    found = &kernel;
  }
  if (found == nullptr) fail("{}", driver::describe_missing_kernel(command.kernel, all));
  check_unambiguous(command.kernel, ids);
  return std::move(*found);
}

/// None when it has reported why.
std::optional<CompiledKernel> kernel_from_source(const LaunchCommand& command, Backend backend) {
  driver::Options options = command.options;
  options.kernels = {command.kernel};
  options.one_tuning = true;
  options.strip_paths = false;
  options.targets.clear();
  if (const std::optional<Target> target = target_of(backend)) options.targets.push_back(*target);
  driver::Compilation compilation = driver::compile({command.input}, options);

  const std::vector<std::string>& ids = compilation.picked_ids;
  if (ids.size() == 1 && compilation.package.kernels.size() == 1) {
    // It is sound, so any errors are its siblings'.
    for (const Diagnostic& diagnostic : compilation.diagnostics.all()) {
      if (diagnostic.severity == Severity::Warning) print_message(render(diagnostic));
    }
    return std::move(compilation.package.kernels.front());
  }
  if (std::ranges::adjacent_find(ids, std::not_equal_to()) != ids.end()) check_unambiguous(command.kernel, ids);
  print_message(compilation.diagnostics.render());
  return std::nullopt;
}

}  // namespace

std::optional<Backend> requested_backend(const LaunchCommand& command) {
  if (!command.backend) return std::nullopt;
  if (const std::optional<Backend> backend = backend_named(*command.backend)) return backend;
  std::vector<std::string_view> names;
  names.reserve(kBackends.size());
  for (const Backend backend : kBackends) names.push_back(name_of(backend));
  throw UsageError(fmt::format("there is no back end {:?}; there are {}", *command.backend, fmt::join(names, ", ")));
}

Device& requested_device(const LaunchCommand& command) {
  const std::optional<Backend> backend = requested_backend(command);
  if (!command.subgroup_size) return Device::shared(backend);
  if (backend.value_or(Backend::Cpu) != Backend::Cpu) {
    throw UsageError(fmt::format("--subgroup-size is for the cpu back end; {} has its own", name_of(*backend)));
  }
  return Device::interpreter(*command.subgroup_size);
}

void expect_timed_backend(const LaunchCommand& command) {
  if (requested_backend(command) != Backend::Cpu) return;
  throw UsageError("the cpu back end checks kernels, and its times mean nothing");
}

std::optional<Kernel> requested_kernel(const LaunchCommand& command, Backend backend) {
  std::optional<CompiledKernel> compiled =
      is_package(command.input) ? kernel_from_package(command) : kernel_from_source(command, backend);
  return compiled ? std::optional(Kernel(std::move(*compiled))) : std::nullopt;
}

void record_launch(Recorder& recorder, const Kernel& kernel, const Arguments& arguments, const LaunchCommand& command) {
  const bool has_size = command.groups || kernel.info().grid;
  recorder.dispatch(kernel, arguments.for_dispatch(), has_size ? command.groups : Groups{1, 1, 1});
}

HostArray Launched::download(const std::string& buffer) const {
  const Arguments::BufferValue& value = arguments.buffer(buffer);
  HostArray array{.shape = value.shape, .bytes = std::string(value.buffer.bytes(), '\0')};
  device.read(value.buffer, std::as_writable_bytes(std::span(array.bytes)));
  return array;
}

Launched launch(Device& device, const Kernel& kernel, const RunCommand& command) {
  Recorder recorder(device);
  Launched launched{device, Arguments(kernel.info(), command.arguments, recorder)};
  // A wrong name shouldn't cost a long launch.
  for (const std::string& name : command.prints) launched.arguments.buffer(name);
  for (const auto& save : command.saves) launched.arguments.buffer(save.first);

  record_launch(recorder, kernel, launched.arguments, command);
  recorder.finish().run();
  return launched;
}

}  // namespace spate::cli
