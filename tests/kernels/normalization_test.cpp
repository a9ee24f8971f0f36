#include "spate/kernels/normalization/normalization.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <gmock/gmock.h>

#include "normalized.hpp"
#include "spate/compiler/base/error.hpp"

namespace spate::kernels {
namespace {

using test::Estimate;
using test::Tensor;
using testing::HasSubstr;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Shape {
  uint32_t rows;
  uint32_t columns;
  std::string implementation = "whole";

  size_t count() const { return size_t{rows} * columns; }
  std::span<const double> row_of(const Tensor& x, size_t row) const {
    return std::span(x.numbers()).subspan(row * columns, columns);
  }
};

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  return out << shape.rows << " x " << shape.columns << ", " << shape.implementation;
}

/// Teams of one, within a subgroup, across subgroups, with several turns, and on parts; each in whole runs and not.
std::vector<Shape> shapes() {
  return {{2, 1},    {262, 8},  {70, 37},           {6, 200},          {2, 1001}, {4, 520, "in_turns"},
          {2, 4104}, {2, 4101}, {2, 6152, "split"}, {2, 4099, "split"}};
}

Launch as(const Shape& shape, Launch launch) {
  launch.variant = shape.implementation;
  return launch;
}

std::vector<Estimate> softmax_of(const Tensor& x, const Shape& shape, double scale) {
  std::vector<Estimate> y;
  for (size_t row = 0; row < shape.rows; ++row) {
    const std::span numbers = shape.row_of(x, row);
    const double largest = std::max(std::ranges::max(numbers), -1e300);
    double sum = 0;
    for (const double number : numbers) sum += std::exp(scale * (number - largest));
    for (const double number : numbers) {
      const double exponent = scale * (number - largest);
      const double value = sum == 0 ? 0 : std::exp(exponent) / sum;
      // An exponential's error grows with its argument.
      y.push_back({value, value == 0 ? 0 : value * 0x1p-23 * (48 - (8 * exponent))});
    }
  }
  return y;
}

Estimate snake(Estimate x, double alpha) {
  if (alpha == 0) return x;
  const double bump = std::pow(std::sin(alpha * x.value), 2) / alpha;
  return {x.value + bump, (2 * x.error) + (0x1p-20 * (std::abs(x.value) + std::abs(bump)))};
}

enum class Kind : uint8_t { Layer, Rms, Instance };

struct NormCase {
  Kind kind = Kind::Layer;
  bool affine = true;
  float gain_offset = 0;
  Activation activation = Activation::None;
  bool snakes = false;
  double mean = 0;
  uint32_t skew = 0;
};

class Normalization : public test::LibraryTest {
 protected:
  /// A software driver takes a second to compile each kernel, so it gets only its own variant in every dtype.
  static void for_each_variant(std::string_view name, const std::function<void(const Launch&)>& check) {
    const bool software = backend() != Backend::Cpu && device().info().kind == DeviceKind::Cpu;
    const auto wanted = [&](const KernelInfo& kernel) {
      const Attributes& about = kernel.attributes;
      return about.kernel_name == name && (!software || about.variant == "cpu" || about.dtype == "f32");
    };
    for_each_kernel(wanted, check);
  }

  static void check_norm(const Launch& launch, const Shape& shape, const NormCase& how) {
    SCOPED_TRACE(shape);
    constexpr float kEpsilon = 0.01F;
    constexpr float kSlope = 0.2F;
    const bool by_row = how.kind == Kind::Instance;
    const uint32_t channels = by_row ? shape.rows / 2 : shape.columns;

    // A ramp, so that the means of a row's parts differ.
    std::vector<double> numbers;
    for (const float number : test::random_floats(shape.count(), 1))
      numbers.push_back(how.mean + number +
                        (2.0 * static_cast<double>(numbers.size() % shape.columns) / shape.columns));
    const Tensor x(device(), launch.dtype, numbers, how.skew);
    const Tensor gain = random(launch.dtype, by_row ? shape.rows : shape.columns, 2, 1, how.skew);
    const Tensor bias = random(launch.dtype, by_row ? shape.rows : shape.columns, 3);
    std::vector<double> alphas(channels);
    for (uint32_t i = 0; i < channels; ++i) alphas[i] = 0.4 * ((i + 1) % 5);
    const Tensor alpha(device(), launch.dtype, alphas);
    const Tensor y = blank(launch.dtype, shape.count());

    const NormArguments arguments{.x = x,
                                  .y = y,
                                  .rows = shape.rows,
                                  .columns = shape.columns,
                                  .gain = how.affine ? Buffer(gain) : Buffer(),
                                  .bias = how.affine ? Buffer(bias) : Buffer(),
                                  .gain_offset = how.gain_offset,
                                  .epsilon = kEpsilon,
                                  .activation = how.activation,
                                  .slope = kSlope,
                                  .snake_alpha = how.snakes ? Buffer(alpha) : Buffer()};
    if (how.kind == Kind::Layer) layer_norm(as(shape, launch), arguments);
    if (how.kind == Kind::Rms) rms_norm(as(shape, launch), arguments);
    if (how.kind == Kind::Instance) instance_norm(as(shape, launch), arguments, channels);
    launch.recorder.finish().run();

    std::vector<Estimate> expected;
    for (size_t row = 0; row < shape.rows; ++row) {
      const std::vector plain = test::normalized(shape.row_of(x, row), kEpsilon, how.kind != Kind::Rms);
      for (size_t column = 0; column < shape.columns; ++column) {
        const size_t own = by_row ? row : column;
        Estimate value = plain[column];
        if (how.affine) value = scaled_and_shifted(value, how.gain_offset + gain[own], bias[own]);
        value = activated(value, how.activation, kSlope);
        expected.push_back(how.snakes ? snake(value, alpha[own % channels]) : value);
      }
    }
    EXPECT_TRUE(matches(y, expected));
  }
};
SPATE_ON_EVERY_BACKEND(Normalization);

TEST_P(Normalization, Softmax) {
  for_each_variant("softmax", [&](const Launch& launch) {
    for (const Shape& shape : shapes()) {
      SCOPED_TRACE(shape);
      const Tensor x = random(launch.dtype, shape.count(), 1, 6);
      const Tensor y = blank(launch.dtype, shape.count());
      softmax(as(shape, launch), {.x = x, .y = y, .rows = shape.rows, .columns = shape.columns, .scale = 0.75F});
      launch.recorder.finish().run();
      EXPECT_TRUE(matches(y, softmax_of(x, shape, 0.75)));
    }
  });
}

TEST_P(Normalization, SoftmaxWorksInPlaceOnMaskedAndExtremeRows) {
  Recorder recorder(device());
  for (const Shape& shape : {Shape{5, 24}, Shape{5, 2300, "split"}}) {
    SCOPED_TRACE(shape);
    std::vector<double> numbers;
    for (const float number : test::random_floats(shape.count(), 1)) {
      const bool late = numbers.size() % shape.columns + 3 >= shape.columns;
      const std::array by_row{late ? number : -kInfinity, -kInfinity, number - 3e4, number * 1e30, number + 3e4};
      numbers.push_back(by_row.at(numbers.size() / shape.columns));
    }
    const Tensor x(device(), "f32", numbers, 1);
    softmax(as(shape, {.recorder = recorder, .registry = registry(), .dtype = "f32"}),
            {.x = x, .y = x, .rows = shape.rows, .columns = shape.columns});
    recorder.finish().run();
    EXPECT_TRUE(matches(x, softmax_of(x, shape, 1)));
  }
}

TEST_P(Normalization, LayerAndRmsNorm) {
  for_each_variant("layer_norm", [&](const Launch& launch) {
    for (const Shape& shape : shapes()) check_norm(launch, shape, {});
    check_norm(launch, {3, 520}, {.kind = Kind::Rms, .gain_offset = 1});
    check_norm(launch, {1, 2056, "split"}, {.kind = Kind::Rms, .affine = false});
    check_norm(launch, {3, 40}, {.activation = Activation::Silu, .snakes = true});
  });
}

TEST_P(Normalization, AdaptiveInstanceNorm) {
  for_each_variant("instance_norm", [&](const Launch& launch) {
    for (const Shape& shape : {Shape{70, 37}, Shape{6, 200}, Shape{2, 2056, "split"}})
      check_norm(launch, shape, {.kind = Kind::Instance, .gain_offset = 1, .snakes = true});
    check_norm(launch, {4, 16}, {.kind = Kind::Instance, .affine = false, .activation = Activation::LeakyRelu});
  });
}

TEST_P(Normalization, FusesEachActivationAndSurvivesALargeMeanAndAnUnalignedView) {
  Recorder recorder(device());
  const Launch launch{.recorder = recorder, .registry = registry(), .dtype = "f32"};
  using enum Activation;
  for (const Activation activation : {Relu, LeakyRelu, Gelu, GeluTanh, Silu, Sigmoid, Tanh})
    check_norm(launch, {2, 48}, {.activation = activation});
  check_norm(launch, {2, 4104, "split"}, {.mean = 1000});
  check_norm(launch, {3, 512}, {.mean = -1000, .skew = 1});
}

TEST_P(Normalization, RefusesWhatItCannotDo) {
  Recorder recorder(device());
  const Launch launch{.recorder = recorder, .registry = registry(), .dtype = "f32"};
  const Tensor x = random("f32", 12, 1);
  const auto refuses = [](const char* message) { return testing::ThrowsMessage<Error>(HasSubstr(message)); };
  EXPECT_THAT([&] { softmax(launch, {.x = x, .y = x, .rows = 3}); }, refuses("softmax: columns is 0"));
  EXPECT_THAT([&] { softmax(launch, {.x = x, .y = x, .rows = 3, .columns = 4, .scale = 0}); }, refuses("scale is 0"));
  EXPECT_THAT([&] { rms_norm(launch, {.x = x, .y = x, .rows = 3, .columns = 4, .gain = x.view(0, 12)}); },
              refuses("rms_norm: gain has 3 elements"));
  EXPECT_THAT([&] { instance_norm(launch, {.x = x, .y = x, .rows = 3, .columns = 4}, 2); },
              refuses("3 rows aren't whole instances of 2 channels"));
}

}  // namespace
}  // namespace spate::kernels
