#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spate/kernels/common/activation.hpp"
#include "spate/runtime/registry/registry.hpp"
#include "spate/tests/harness/backend_test.hpp"

// What the tests of the library's families share.
namespace spate::test {

/// Numbers of one float dtype on a device, with NaNs on both sides: a read outside the view spoils the result, and a
/// write there fails `read`. It passes as a buffer argument.
class Tensor : public Buffer {
 public:
  /// Rounds the numbers to the dtype. The view starts `skew` elements after a multiple of 16 bytes.
  Tensor(Device& device, std::string_view dtype, std::span<const double> numbers, uint32_t skew = 0);

  Scalar scalar() const { return scalar_; }
  /// What was uploaded, after rounding.
  const std::vector<double>& numbers() const { return numbers_; }
  double operator[](size_t index) const { return numbers_.at(index); }
  /// For a launcher that takes only f32.
  BufferOf<float> floats() const { return BufferOf<float>(*this); }
  /// What the device holds now.
  std::vector<double> read() const;

 private:
  Device* device_;
  Scalar scalar_;
  Buffer whole_;
  std::vector<double> numbers_;
};

/// A true value, and how far a right kernel's f32 result may be from it. The default is an element that is never
/// written, and so stays a NaN.
struct Estimate {
  double value = std::numeric_limits<double>::quiet_NaN();
  double error = 0;
};

/// The largest relative error of rounding to the type.
double roundoff(Scalar scalar);

/// A sum of terms, with the worst error of adding them in f32 in any order, rounding or (as matrix units do)
/// truncating.
class Sum {
 public:
  void add(double term);
  Estimate estimate() const;

 private:
  double value_ = 0;
  double magnitude_ = 0;
  size_t terms_ = 0;
};

Estimate activated(Estimate x, kernels::Activation activation, double slope = 0);

/// Each element is within its estimate's error, and one rounding to the tensor's dtype.
testing::AssertionResult matches(const Tensor& actual, std::span<const Estimate> expected);

///   using Scaling = test::LibraryTest;
///   SPATE_ON_EVERY_BACKEND(Scaling);
///   TEST_P(Scaling, Doubles) {
///     for_each_kernel("scale", [&](const Launch& launch) {
///       const Tensor x = random(launch.dtype, 1, /*seed=*/1), y = blank(launch.dtype, 1);
///       scale(launch, {.x = x, .y = y, .factor = 2});
///       launch.recorder.finish().run();
///       EXPECT_TRUE(matches(y, std::vector<Estimate>{{2 * x[0], 0}}));
///     });
///   }
class LibraryTest : public BackendTest {
 protected:
  static bool on_gpu() { return device().info().kind == DeviceKind::Gpu; }
  /// The whole library, which chooses as it does for users.
  static const Registry& registry();

  /// Calls `check` for each dtype, variant and tuning of the kernel that fits the device. The launch names only the
  /// dtype: its registry prefers that kernel wherever its guard holds, and tries the operation's other
  /// implementations until `check` reaches it. The test fails if it never does.
  /// A GPU gets none that is for a CPU, and lavapipe none that is for a GPU; the interpreter gets all.
  static void for_each_kernel(std::string_view kernel_name, const std::function<void(const Launch&)>& check);
  /// The same for the kernels that `wanted` accepts.
  static void for_each_kernel(const std::function<bool(const KernelInfo&)>& wanted,
                              const std::function<void(const Launch&)>& check);
  /// For kernels that take seconds to compile or to interpret. Each tuning runs in one dtype, and they take the dtypes
  /// in turn. Lavapipe gets only each variant's last tuning. What is meant for matrix units needs them, or the
  /// interpreter.
  static void for_each_large_kernel(std::string_view kernel_name, const std::function<void(const Launch&)>& check);
  /// Within `for_each_kernel`: the kernel whose turn it is, and the value of one of its tunables.
  static const Attributes& tested();
  static uint32_t tuned(std::string_view name, uint32_t otherwise);
  /// Calls `check` with a launch of that variant: on a GPU in f32, f16 and bf16, which the CPU's back ends share out.
  static void in_dtypes(const std::string& variant, const std::function<void(const Launch&)>& check);
  /// Calls `check` until each of its launches has taken each implementation, and each such kernel, that applies to it.
  static void for_each_way(const std::string& dtype, const std::function<void(const Launch&)>& check);

  /// Uniform in [-scale, scale).
  static Tensor random(std::string_view dtype, size_t count, uint32_t seed, double scale = 1, uint32_t skew = 0);
  /// All NaNs, for an output.
  static Tensor blank(std::string_view dtype, size_t count, uint32_t skew = 0);
};

}  // namespace spate::test
