#include "support.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <numbers>
#include <utility>

#include <fmt/ranges.h>

#include "spate/kernels/package.hpp"
#include "spate/runtime/registry/ways.hpp"
#include "spate/tests/harness/quick_compiles.hpp"
#include "spate/tests/support/numbers.hpp"

namespace spate::test {
namespace {

constexpr size_t kMarginBytes = 96;
constexpr std::byte kNanByte{0xFF};

const Attributes* kernel_under_test = nullptr;

std::string_view share_of(Backend backend) {
  if (backend == Backend::Cpu) return "f32";
  return backend == Backend::Vulkan ? "f16" : "bf16";
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

double apply(kernels::Activation activation, double x, double slope) {
  using enum kernels::Activation;
  switch (activation) {
    case None: break;
    case Relu: return std::max(x, 0.0);
    case LeakyRelu: return x < 0 ? x * slope : x;
    case Gelu: return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2;
    case GeluTanh: return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)))) / 2;
    case Silu: return x * sigmoid(x);
    case Sigmoid: return sigmoid(x);
    case Tanh: return std::tanh(x);
  }
  return x;
}

/// A GPU gets no kernel that is for a CPU, and lavapipe none that is for a GPU; the interpreter gets all.
bool suits(const KernelInfo& kernel, const DeviceInfo& device) {
  return device.backend == Backend::Cpu || kernel.attributes.device_kind.value_or(device.kind) == device.kind;
}

}  // namespace

Tensor::Tensor(Device& device, std::string_view dtype, std::span<const double> numbers, uint32_t skew)
    : device_(&device), scalar_(scalar_named(dtype).value()) {
  const size_t width = bytes_of(scalar_);
  const size_t first = kMarginBytes + (skew * width);
  std::vector content(first + (numbers.size() * width) + kMarginBytes, kNanByte);
  for (size_t i = 0; i < numbers.size(); ++i) {
    const uint64_t bits = bits_from(scalar_, numbers[i]);
    std::memcpy(&content[first + (i * width)], &bits, width);
    numbers_.push_back(number_from(scalar_, bits));
  }
  whole_ = device.upload(content);
  Buffer::operator=(whole_.view(first, numbers.size() * width));
}

std::vector<double> Tensor::read() const {
  const std::vector content = device_->download(BufferOf<std::byte>(whole_));
  const size_t first = offset() - whole_.offset();
  const auto untouched = [](std::span<const std::byte> margin) {
    return std::ranges::all_of(margin, [](std::byte byte) { return byte == kNanByte; });
  };
  EXPECT_TRUE(untouched(std::span(content).first(first))) << "bytes were written before the tensor";
  EXPECT_TRUE(untouched(std::span(content).last(kMarginBytes))) << "bytes were written after the tensor";

  const size_t width = bytes_of(scalar_);
  std::vector<double> numbers;
  for (size_t i = 0; i < numbers_.size(); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &content[first + (i * width)], width);
    numbers.push_back(number_from(scalar_, bits));
  }
  return numbers;
}

double roundoff(Scalar scalar) {
  if (scalar == Scalar::F32) return 0x1p-24;
  return scalar == Scalar::F16 ? 0x1p-11 : 0x1p-8;
}

void Sum::add(double term) {
  value_ += term;
  magnitude_ += std::abs(term);
  ++terms_;
}

Estimate Sum::estimate() const { return {value_, static_cast<double>(terms_ + 1) * 0x1p-23 * magnitude_}; }

Estimate activated(Estimate x, kernels::Activation activation, double slope) {
  if (activation == kernels::Activation::None) return x;
  // No curve is steeper than 1.13, and each is a factor of at most 1, good to a few units in 1's last place, times x.
  const double steepest = std::max(1.13, std::abs(slope));
  return {apply(activation, x.value, slope), steepest * (x.error + (0x1p-21 * (1 + std::abs(x.value))))};
}

testing::AssertionResult matches(const Tensor& actual, std::span<const Estimate> expected) {
  const std::vector<double> numbers = actual.read();
  if (numbers.size() != expected.size())
    return testing::AssertionFailure() << numbers.size() << " numbers, and " << expected.size() << " expected";

  // Devices may flush subnormal results.
  const double smallest_normal = actual.scalar() == Scalar::F16 ? 0x1p-14 : 0x1p-126;
  size_t wrong = 0;
  std::string examples;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const auto [value, error] = expected[i];
    const double rounding = roundoff(actual.scalar()) * (std::abs(value) + error);
    const double bound = error + (std::abs(value) < smallest_normal + error ? smallest_normal : 0) + rounding;
    const bool right =
        std::isnan(value) ? std::isnan(numbers[i]) : numbers[i] == value || std::abs(numbers[i] - value) <= bound;
    if (!right && ++wrong <= 6) examples += fmt::format("\n  [{}] is {}, not {} ± {:.2}", i, numbers[i], value, bound);
  }
  if (wrong == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << wrong << " of " << numbers.size() << " numbers are wrong:" << examples;
}

const Registry& LibraryTest::registry() {
  static const Registry* const made = [] {
    auto* filled = new Registry;
    filled->add(kernels::package());
    return filled;
  }();
  return *made;
}

void LibraryTest::for_each_kernel(std::string_view kernel_name, const std::function<void(const Launch&)>& check) {
  for_each_kernel([&](const KernelInfo& kernel) { return kernel.attributes.kernel_name == kernel_name; }, check);
}

void LibraryTest::for_each_kernel(const std::function<bool(const KernelInfo&)>& wanted,
                                  const std::function<void(const Launch&)>& check) {
  const DeviceInfo& info = device().info();
  bool any = false;
  for (const Kernel& kernel : registry().kernels()) {
    if (!suits(kernel.info(), info) || !wanted(kernel.info()) || misfit(kernel, info)) continue;
    any = true;
    const std::string id = kernel.info().id();
    SCOPED_TRACE(id);
    kernel_under_test = &kernel.info().attributes;
    bool reached = false;
    const auto until_reached = [&](const Way& way) {
      reached = std::ranges::contains(way.taken, id);
      return !reached;
    };
    spate::for_each_way(device(), registry(), kernel.info().attributes.dtype,
                        [&](const Launch& launch, const Way& /*way*/) { check(launch); },
                        {.preferred = {id},
                         .vary_kernels = false,
                         .admits = [&](const KernelInfo& other) { return &other == &kernel.info(); },
                         .go_on = until_reached});
    EXPECT_TRUE(reached) << "no case launched it";
  }
  EXPECT_TRUE(any) << "no such kernel fits the device";
}

void LibraryTest::for_each_large_kernel(std::string_view kernel_name, const std::function<void(const Launch&)>& check) {
  struct Variant {
    std::vector<std::string> dtypes;
    uint32_t last_rank = 0;
  };
  std::map<std::string, Variant> variants;
  for (const Kernel& kernel : registry().kernels()) {
    const Attributes& about = kernel.info().attributes;
    if (about.kernel_name != kernel_name) continue;
    Variant& variant = variants[about.variant];
    if (about.tuning_rank == 0) variant.dtypes.push_back(about.dtype);
    variant.last_rank = std::max(variant.last_rank, about.tuning_rank);
  }
  const auto wanted = [&](const KernelInfo& kernel) {
    const Attributes& about = kernel.attributes;
    if (about.kernel_name != kernel_name) return false;
    const bool interpreted = backend() == Backend::Cpu;
    if (about.matrix_units && !interpreted && device().info().matrices.units == MatrixUnits::None) return false;
    const auto& [dtypes, last_rank] = variants.at(about.variant);
    if (!on_gpu() && !interpreted) return about.tuning_rank == last_rank && about.dtype == share_of(backend());
    return last_rank == 0 || about.dtype == dtypes[(about.tuning_rank + std::to_underlying(backend())) % dtypes.size()];
  };
  for_each_kernel(wanted, check);
}

const Attributes& LibraryTest::tested() { return *kernel_under_test; }

uint32_t LibraryTest::tuned(std::string_view name, uint32_t otherwise) {
  const auto found = std::ranges::find(tested().tuned, name, &TunedConstant::name);
  return found == tested().tuned.end() ? otherwise : static_cast<uint32_t>(found->value);
}

void LibraryTest::in_dtypes(const std::string& variant, const std::function<void(const Launch&)>& check) {
  for (const char* dtype : {"f32", "f16", "bf16"}) {
    if (!on_gpu() && dtype != share_of(backend())) continue;
    SCOPED_TRACE(dtype);
    Recorder recorder(device());
    check({.recorder = recorder, .registry = registry(), .dtype = dtype, .variant = variant});
  }
}

void LibraryTest::for_each_way(const std::string& dtype, const std::function<void(const Launch&)>& check) {
  const auto run = [&](const Launch& launch, const Way& way) {
    SCOPED_TRACE(fmt::format("{}, preferring [{}]", dtype, fmt::join(way.preferred, " ")));
    check(launch);
  };
  spate::for_each_way(device(), registry(), dtype, run,
                      {.admits = [](const KernelInfo& kernel) { return suits(kernel, device().info()); }});
}

Tensor LibraryTest::random(std::string_view dtype, size_t count, uint32_t seed, double scale, uint32_t skew) {
  std::vector<double> numbers;
  for (const float number : random_floats(count, seed)) numbers.push_back(scale * number);
  return {device(), dtype, numbers, skew};
}

Tensor LibraryTest::blank(std::string_view dtype, size_t count, uint32_t skew) {
  return {device(), dtype, std::vector(count, std::numeric_limits<double>::quiet_NaN()), skew};
}

}  // namespace spate::test
