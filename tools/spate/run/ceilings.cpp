#include "run/ceilings.hpp"

#include <algorithm>

#include "spate/runtime/measure/tensor.hpp"
#include "spate/runtime/measure/timer.hpp"
#include "spate/runtime/registry/registry.hpp"
#include "spate/tools/driver/compile.hpp"

namespace spate::cli {
namespace {

constexpr const char* kSource =
#include "ceilings.inc"
    ;

constexpr uint64_t kInvocations = 256;
constexpr uint64_t kSumsInATurn = 256;
constexpr uint64_t kVectorBytes = 16;
/// A launch's own cost is lost in a run as long as this.
constexpr double kLongRunSeconds = 2e-3;
constexpr uint32_t kMostTurns = 1 << 14;

class Meter {
 public:
  explicit Meter(Device& device) : device_(device), timer_(device, {.warm_ups = 1, .flush = false}) {}

  /// Of far more than the caches hold.
  double copy_rate(const Kernel& kernel) {
    const DeviceInfo& info = device_.info();
    const uint64_t wanted = std::min<uint64_t>(info.kind == DeviceKind::Gpu ? 512 << 20 : 64 << 20, info.view_bytes);
    const uint64_t room = info.memory_bytes == 0 ? wanted : info.memory_bytes / 8;
    const auto groups = static_cast<uint32_t>(std::min(wanted, room) / (kInvocations * kVectorBytes));
    const Tensor from = random(Scalar::F32, groups * kInvocations * 4);
    const double seconds = time(kernel, {{"from", from}, {"to", device_.allocate(from.bytes())}}, groups);
    return 2 * static_cast<double>(from.bytes()) / seconds;
  }

  double arithmetic_rate(const Kernel& kernel) {
    return 2.0 * kSumsInATurn * kInvocations *
           turn_rate(kernel, random(Scalar::F32, kInvocations * 16), kInvocations * 4);
  }

  double matrix_rate(const Kernel& kernel) {
    const std::vector<TunedConstant>& sides = kernel.info().attributes.tuned;
    const auto results = static_cast<uint64_t>(sides.at(0).value * sides.at(1).value);
    const auto depth = static_cast<uint64_t>(sides.at(2).value);
    return static_cast<double>(2 * results * depth) * turn_rate(kernel, random(Scalar::F16, 256 * depth), results);
  }

 private:
  Tensor random(Scalar scalar, uint64_t count) const {
    Tensor tensor = Tensor::random(device_, scalar, count, 1);
    tensor.fill();
    return tensor;
  }

  double time(const Kernel& kernel, std::initializer_list<Argument> arguments, uint32_t groups) {
    Recorder recorder(device_);
    recorder.dispatch(kernel, arguments, Groups{groups, 1, 1});
    Recording recording = recorder.finish();
    return timer_.time(recording).least;
  }

  /// Workgroups' turns in a second, when each workgroup writes that many f32s.
  double turn_rate(const Kernel& kernel, const Tensor& x, uint64_t results) {
    const DeviceInfo& info = device_.info();
    // Whole waves where their size is known, and else so many that the last one counts for little.
    const uint32_t groups = info.multiprocessors != 0      ? 16 * info.multiprocessors
                            : info.kind == DeviceKind::Gpu ? 2048
                                                           : 64;
    const Buffer y = device_.allocate<float>(groups * results);
    for (uint32_t turns = 1;; turns *= 4) {
      const double seconds = time(kernel, {{"x", x}, {"y", y}, {"turns", turns}}, groups);
      if (seconds >= kLongRunSeconds || turns >= kMostTurns) return static_cast<double>(groups) * turns / seconds;
    }
  }

  Device& device_;
  Timer timer_;
};

}  // namespace

Ceilings measure_ceilings(Device& device) {
  Package package = driver::compile_text("ceilings.splash", kSource, {.targets = {}}).take_or_fail();
  Meter meter(device);
  Ceilings ceilings;
  for (CompiledKernel& compiled : package.kernels) {
    const std::string name = compiled.info.attributes.kernel_name;
    Registry alone;
    alone.add({.kernels = {std::move(compiled)}});
    if (name == "copy") {
      ceilings.bytes = meter.copy_rate(alone.select({}, device.info()));
    } else if (name == "arithmetic") {
      ceilings.flops = meter.arithmetic_rate(alone.select({}, device.info()));
    } else if (const std::optional<Kernel> kernel = alone.find({}, device.info())) {
      ceilings.matrix_flops = std::max(ceilings.matrix_flops.value_or(0), meter.matrix_rate(*kernel));
    }
  }
  return ceilings;
}

}  // namespace spate::cli
