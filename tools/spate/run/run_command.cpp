#include "console.hpp"
#include "run/launch.hpp"
#include "run/numbers.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "staged_files.hpp"

namespace spate::cli {
namespace {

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
  const std::optional<Kernel> kernel = requested_kernel(command, device.info().backend);
  if (!kernel) return Exit::Fault;

  Recorder recorder(device);
  const Arguments arguments(kernel->info(), command.arguments, recorder);
  // A wrong name shouldn't cost a long launch.
  for (const std::string& name : command.prints) arguments.buffer(name);
  for (const auto& save : command.saves) arguments.buffer(save.first);

  record_launch(recorder, *kernel, arguments, command);
  recorder.finish().run();
  report_results(command, arguments, device);
  return Exit::Done;
}

}  // namespace spate::cli
