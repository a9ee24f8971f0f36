// Checks a detector against the reference that detector.py has saved, and then times it.

#include <algorithm>
#include <chrono>
#include <cmath>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/safetensors.hpp"
#include "spate/hub/graph/executor.hpp"
#include "spate/kernels/package.hpp"
#include "spate/runtime/tuning/store.hpp"

namespace {

using namespace spate;
using hub::graph::Array;

Array array_of(const hub::Tensor& tensor) {
  Array array{{tensor.shape.begin(), tensor.shape.end()}, std::vector<float>(tensor.bytes.size() / sizeof(float))};
  if (tensor.scalar != Scalar::F32) fail("the reference's {} isn't f32", tensor.name);
  std::ranges::copy(tensor.bytes, std::as_writable_bytes(std::span(array.floats)).begin());
  return array;
}

double relative_error(const Array& actual, const Array& expected) {
  if (actual.shape != expected.shape) return INFINITY;
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < expected.floats.size(); ++i) {
    error += std::pow(double{actual.floats[i]} - expected.floats[i], 2);
    size += std::pow(expected.floats[i], 2);
  }
  return std::sqrt(error / size);
}

double median_milliseconds(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2] * 1e3;
}

void print_profile(Recording& recording) {
  std::map<std::string, std::pair<double, int>> by_kernel;
  for (const StepTime& step : recording.profile()) {
    auto& [seconds, count] = by_kernel[step.kernel ? step.kernel->info().id() : std::string(step.action)];
    seconds += step.seconds;
    ++count;
  }
  for (const auto& [id, total] : by_kernel) fmt::print("{:10.3f} ms {:4} x {}\n", total.first * 1e3, total.second, id);
}

void measure(const std::filesystem::path& model, const hub::Tensors& reference, Device& device,
             std::span<char*> options) {
  const auto has = [&](std::string_view option) { return std::ranges::contains(options, option); };
  Registry registry({.winners = stored_winners()});
  registry.add(kernels::package());
  hub::graph::ExecutorOptions settings;
  if (has("--f16") || has("--f32")) settings.precision = has("--f16") ? Scalar::F16 : Scalar::F32;
  hub::graph::Executor executor(std::make_shared<hub::graph::Graph>(hub::OnnxFile(model)), device, registry, settings);
  const std::array inputs{array_of(reference.at("input"))};
  const auto timed_run = [&](Array& output) {
    const auto start = std::chrono::steady_clock::now();
    output = std::move(executor.run(inputs).front());
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };

  Array output;
  const double first = timed_run(output);
  const double error = relative_error(output, array_of(reference.at("output")));
  if (!(error < (executor.precision() == Scalar::F32 ? 1e-4 : 1e-2)))
    fail("the result is wrong: its relative error is {:.1e}", error);

  std::vector<double> on_device;
  std::vector<double> on_host;
  for (int run = 0; run < (device.info().kind == DeviceKind::Gpu ? 101 : 5); ++run) {
    on_host.push_back(timed_run(output));
    on_device.push_back(executor.last_recording().seconds().value_or(NAN));
  }
  fmt::print("{} on {}, {}: error {:.1e}, {} dispatches\n", name_of(device.info().backend), device.info().name,
             name_of(executor.precision()), error, executor.last_recording().stats().dispatches);
  fmt::print("  {:.3f} ms on the device; {:.3f} ms from the host's memory and back; the first run took {:.0f} ms\n",
             median_milliseconds(on_device), median_milliseconds(on_host), first * 1e3);
  if (has("--profile")) print_profile(executor.last_recording());
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments(argv, argc);
  const auto backend = arguments.size() >= 4 ? backend_named(arguments[3]) : std::nullopt;
  const auto is_option = [](std::string_view word) {
    return word == "--f16" || word == "--f32" || word == "--profile";
  };
  if (!backend || !std::ranges::all_of(arguments.subspan(4), is_option)) {
    fmt::print(stderr, "usage: spate-bench-detector MODEL.onnx FOLDER cuda|vulkan|webgpu [--f16|--f32] [--profile]\n");
    return 2;
  }
  try {
    measure(arguments[1], hub::Safetensors::open_folder(arguments[2]), Device::shared(backend), arguments.subspan(4));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "spate-bench-detector: error: {}\n", error.what());
    return 1;
  }
}
