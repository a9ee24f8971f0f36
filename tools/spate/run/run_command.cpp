#include <algorithm>

#include <fmt/ranges.h>

#include "commands.hpp"
#include "console.hpp"
#include "packages.hpp"
#include "run/arguments.hpp"
#include "run/numbers.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "staged_files.hpp"

namespace spate::cli {
namespace {

std::optional<Backend> requested_backend(const RunCommand& command) {
  if (!command.backend) return std::nullopt;
  if (const std::optional<Backend> backend = backend_named(*command.backend)) return backend;
  std::vector<std::string_view> names;
  names.reserve(kBackends.size());
  for (const Backend backend : kBackends) names.push_back(name_of(backend));
  throw UsageError(fmt::format("there is no back end {:?}; there are {}", *command.backend, fmt::join(names, ", ")));
}

Device& requested_device(const RunCommand& command) {
  const std::optional<Backend> backend = requested_backend(command);
  if (!command.subgroup_size) return Device::shared(backend);
  if (backend.value_or(Backend::Cpu) != Backend::Cpu) {
    throw UsageError(fmt::format("--subgroup-size is for the cpu back end; {} has its own", name_of(*backend)));
  }
  return Device::interpreter(*command.subgroup_size);
}

void check_unambiguous(const std::string& name, const std::vector<std::string>& ids) {
  if (ids.size() > 1) fail("`{}` names {} kernels; give one's id: {}", name, ids.size(), fmt::join(ids, ", "));
}

CompiledKernel kernel_from_package(const RunCommand& command) {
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
std::optional<CompiledKernel> kernel_from_source(const RunCommand& command, Backend backend) {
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

HostArray download(Device& device, const Arguments::BufferValue& value) {
  HostArray array{.shape = value.shape, .bytes = std::string(value.buffer.bytes(), '\0')};
  device.read(value.buffer, std::as_writable_bytes(std::span(array.bytes)));
  return array;
}

std::string printed_line(const std::string& name, const HostArray& array, Scalar scalar) {
  std::string line = name + ":";
  const size_t size = bytes_of(scalar);
  for (size_t index = 0; index < array.bytes.size() / size; ++index) {
    line += ' ';
    line += ir::to_text(scalar, element_at(array.bytes, index, size));
  }
  return line + '\n';
}

void report_results(const RunCommand& command, const Arguments& arguments, Device& device) {
  StagedFiles files({command.input});
  for (const auto& [name, path] : command.saves) {
    const Arguments::BufferValue& value = arguments.buffer(name);
    files.add(path, encode_npy(download(device, value), value.scalar));
  }
  files.commit();
  for (const std::string& name : command.prints) {
    const Arguments::BufferValue& value = arguments.buffer(name);
    print_result(printed_line(name, download(device, value), value.scalar));
  }
}

}  // namespace

Exit execute(const RunCommand& command) {
  Device& device = requested_device(command);
  std::optional<CompiledKernel> compiled =
      is_package(command.input) ? kernel_from_package(command) : kernel_from_source(command, device.info().backend);
  if (!compiled) return Exit::Fault;
  const Kernel kernel(std::move(*compiled));

  Recorder recorder(device);
  const Arguments arguments(kernel.info(), command.arguments, recorder);
  // A wrong name shouldn't cost a long launch.
  for (const std::string& name : command.prints) arguments.buffer(name);
  for (const auto& save : command.saves) arguments.buffer(save.first);

  const bool has_size = command.groups || kernel.info().grid;
  recorder.dispatch(kernel, arguments.for_dispatch(), has_size ? command.groups : Groups{1, 1, 1});
  recorder.finish().run();
  report_results(command, arguments, device);
  return Exit::Done;
}

}  // namespace spate::cli
