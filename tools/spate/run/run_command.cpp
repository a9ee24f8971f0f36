#include "console.hpp"
#include "run/compare.hpp"
#include "run/launch.hpp"
#include "run/numbers.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "staged_files.hpp"

namespace spate::cli {
namespace {

std::string printed_line(const std::string& name, const HostArray& array, Scalar scalar) {
  std::string line = name + ":";
  const size_t size = bytes_of(scalar);
  for (size_t index = 0; index < array.bytes.size() / size; ++index) {
    line += ' ';
    line += ir::to_text(scalar, element_at(array.bytes, index, size));
  }
  return line + '\n';
}

void report_results(const RunCommand& command, const Launched& launched) {
  const Arguments& arguments = launched.arguments;
  StagedFiles files({command.input});
  for (const auto& [name, path] : command.saves) {
    files.add(path, encode_npy(launched.download(name), arguments.buffer(name).scalar));
  }
  files.commit();
  for (const std::string& name : command.prints) {
    print_result(printed_line(name, launched.download(name), arguments.buffer(name).scalar));
  }
}

}  // namespace

Exit execute(const RunCommand& command) {
  if (command.compare) {
    return compare_backends(command, [&](const Launched& reference) { report_results(command, reference); });
  }
  Device& device = requested_device(command);
  const std::optional<Kernel> kernel = requested_kernel(command, device.info().backend);
  if (!kernel) return Exit::Fault;
  report_results(command, launch(device, *kernel, command));
  return Exit::Done;
}

}  // namespace spate::cli
