#include "spate/kernels/convolution/convolution.hpp"

#include <bit>
#include <cmath>
#include <optional>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/kernels/common/operand.hpp"
#include "spate/tests/harness/kokoro.hpp"
#include "support.hpp"

namespace spate::kernels {
namespace {

using test::Estimate;
using test::Tensor;

/// One product of a convolution, by the indices of its elements.
struct Term {
  size_t x;
  size_t weight;
  size_t y;
};

size_t out_points(const ConvolutionShape& s) { return size_t{s.out_height()} * s.out_width(); }
size_t x_count(const ConvolutionShape& s) { return size_t{s.batch} * s.in_channels * s.height.size * s.width.size; }
size_t y_count(const ConvolutionShape& s) { return size_t{s.batch} * s.out_channels * out_points(s); }
size_t weight_count(const ConvolutionShape& s) {
  return size_t{s.out_channels} * s.in_channels / s.groups * s.height.taps * s.width.taps;
}

/// The terms along one axis, in the order of their taps. A transposed convolution has the same ones as a plain one,
/// with the input and the output exchanged.
std::vector<Term> terms_along(const ConvolutionAxis& axis, size_t out_size, bool transposed) {
  const size_t coarse_size = transposed ? axis.size : out_size;
  const size_t fine_size = transposed ? out_size : axis.size;
  std::vector<Term> terms;
  for (size_t tap = 0; tap < axis.taps; ++tap) {
    for (size_t coarse = 0; coarse < coarse_size; ++coarse) {
      const size_t padded = (coarse * axis.stride) + (tap * axis.dilation);
      if (padded < axis.pad_before || padded - axis.pad_before >= fine_size) continue;
      const size_t fine = padded - axis.pad_before;
      terms.push_back(transposed ? Term{coarse, tap, fine} : Term{fine, tap, coarse});
    }
  }
  return terms;
}

/// Each output meets its terms in the order of the weights.
void for_each_term(const ConvolutionShape& s, const std::function<void(Term)>& visit) {
  const std::vector down = terms_along(s.height, s.out_height(), s.transposed);
  const std::vector across = terms_along(s.width, s.out_width(), s.transposed);
  const size_t inputs = s.in_channels / s.groups;
  const size_t outputs = s.out_channels / s.groups;
  const size_t out_height = s.out_height();
  const size_t out_width = s.out_width();
  for (size_t plane = 0; plane < size_t{s.batch} * s.out_channels; ++plane) {
    const size_t out = plane % s.out_channels;
    for (size_t input = 0; input < inputs; ++input) {
      const size_t in = (out / outputs * inputs) + input;
      const size_t source = (plane / s.out_channels * s.in_channels) + in;
      const size_t filter = s.transposed ? (in * outputs) + (out % outputs) : (out * inputs) + input;
      for (const Term& row : down) {
        for (const Term& column : across) {
          visit({.x = (((source * s.height.size) + row.x) * s.width.size) + column.x,
                 .weight = (((filter * s.height.taps) + row.weight) * s.width.taps) + column.weight,
                 .y = (((plane * out_height) + row.y) * out_width) + column.y});
        }
      }
    }
  }
}

void expect_same_bits(const std::vector<double>& actual, const std::vector<double>& expected) {
  for (size_t i = 0; i < expected.size(); ++i) {
    if (std::isnan(expected[i]) && std::isnan(actual[i])) continue;
    ASSERT_EQ(std::bit_cast<uint64_t>(actual[i]), std::bit_cast<uint64_t>(expected[i]))
        << "element " << i << " is " << actual[i] << ", not " << expected[i];
  }
}

class Convolution : public test::LibraryTest {
 protected:
  static std::vector<ConvolutionShape> shapes() {
    return {
        {.in_channels = 3, .out_channels = 125, .height = {5, 2, 2, 1, 1}, .width = {filling() / 3, 3, 1, 2, 1, 3}},
        {.batch = 2, .in_channels = 20, .out_channels = 34, .groups = 2, .width = {37, 7, 1, 3, 9, 4}},
        {.batch = 2,
         .in_channels = 6,
         .out_channels = 10,
         .groups = 2,
         .height = {9, 3, 2, 1, 1, 2},
         .width = {8, 2, 1, 2}},
        {.in_channels = 1, .out_channels = 5, .width = {.size = 200, .taps = 37, .stride = 11, .pad_after = 40}},
        {.in_channels = 3, .out_channels = 6, .groups = 3, .height = {7, 3, 1, 1, 1, 1}, .width = {5, 5, 2, 1, 2, 2}},
        {.in_channels = 9, .out_channels = 4},
    };
  }

  static std::vector<ConvolutionShape> transposed_shapes() {
    std::vector<ConvolutionShape> all{
        {.in_channels = 5, .out_channels = 12, .width = {filling(), 20, 10, 1, 5, 5}},
        {.batch = 2,
         .in_channels = 6,
         .out_channels = 6,
         .groups = 2,
         .height = {4, 3, 2, 1, 3, 0, 1},
         .width = {5, 4, 3}},
        {.in_channels = 35, .out_channels = 2, .width = {.size = 6, .taps = 2, .stride = 3, .output_padding = 2}},
        {.in_channels = 3, .out_channels = 3, .groups = 3, .width = {9, 3, 2, 1, 1, 1, 1}},
        {.in_channels = 2, .out_channels = 5, .height = {3, 2, 2, 2}, .width = {6, 3, 3, 2, 2, 1}},
    };
    for (ConvolutionShape& shape : all) shape.transposed = true;
    return all;
  }

  /// Only the first of the shapes is large enough for the large tiles, and it is slow to interpret for all the others.
  static bool serves(size_t turn) {
    if (tested().variant == "large_tiles") return turn == 0;
    return turn != 0 || tested().variant == "matrix" || backend() != Backend::Cpu;
  }

  /// A length that nearly gives each multiprocessor a tile of the largest size.
  static uint32_t filling() { return (128 * workgroups_to_fill(device().info())) - 5; }

  /// The cases take turns at having a bias and an activation.
  static void check(const Launch& launch, const ConvolutionShape& shape, uint32_t turn) {
    constexpr std::array kActivations{Activation::LeakyRelu, Activation::None, Activation::Gelu};
    constexpr float kSlope = 0.25F;
    const Activation activation = kActivations.at(turn % kActivations.size());
    const bool biased = turn % 4 != 3;
    const Tensor x = random(launch.dtype, x_count(shape), 1, 1, turn % 2);
    const Tensor weights = random(launch.dtype, weight_count(shape), 2, 1, turn % 3);
    const Tensor bias = random(launch.dtype, shape.out_channels, 3);
    const Tensor y = blank(launch.dtype, y_count(shape), turn % 2);
    convolve(launch, {x, weights, biased ? Buffer(bias) : Buffer(), y, shape, activation, kSlope});
    launch.recorder.finish().run();

    std::vector<test::Sum> sums(y_count(shape));
    for_each_term(shape, [&](Term term) { sums[term.y].add(x[term.x] * weights[term.weight]); });
    std::vector<Estimate> expected;
    const size_t points = out_points(shape);
    for (test::Sum& sum : sums) {
      if (biased) sum.add(bias[expected.size() / points % shape.out_channels]);
      expected.push_back(test::activated(sum.estimate(), activation, kSlope));
    }
    EXPECT_TRUE(matches(y, expected)) << "case " << turn;
  }

  static void check_all(std::string_view kernel_name, const std::vector<ConvolutionShape>& all) {
    for_each_kernel(kernel_name, [&](const Launch& launch) {
      for (uint32_t turn = 0; turn < all.size(); ++turn) {
        if (serves(turn)) check(launch, all[turn], turn);
      }
    });
  }

  static void check_bits(const Launch& launch, const ConvolutionShape& shape, const Tensor& x, const Tensor& weights,
                         const Tensor& bias) {
    const Tensor y = blank("f32", y_count(shape));
    convolve_exactly(launch, {x, weights, bias, y, shape});
    launch.recorder.finish().run();

    std::vector<float> expected(y_count(shape));
    const size_t points = out_points(shape);
    for (size_t i = 0; i < expected.size(); ++i)
      expected[i] = static_cast<float>(bias[i / points % shape.out_channels]);
    for_each_term(shape, [&](Term term) {
      // Two floats' product is exact in a double, so this rounds once, and can't fuse with the sum.
      if (weights[term.weight] != 0) expected[term.y] += static_cast<float>(x[term.x] * weights[term.weight]);
    });
    expect_same_bits(y.read(), {expected.begin(), expected.end()});
  }
};
SPATE_ON_EVERY_BACKEND(Convolution);

TEST_P(Convolution, MatchesTheDefinition) { check_all("convolution", shapes()); }

TEST_P(Convolution, TransposedMatchesTheDefinition) { check_all("transposed_convolution", transposed_shapes()); }

TEST_P(Convolution, ExactGivesTheBitsOfPlainCpp) {
  for_each_kernel("exact_convolution", [](const Launch& launch) {
    for (const ConvolutionShape& shape : shapes()) {
      check_bits(launch, shape, random("f32", x_count(shape), 1), random("f32", weight_count(shape), 2),
                 random("f32", shape.out_channels, 3));
    }
  });
}

TEST_P(Convolution, ExactLeavesOutZeroWeightsAndPadding) {
  Recorder recorder(device());
  const Tensor x(device(), "f32", std::array<double, 5>{0, 0, 2, INFINITY, 3});
  const Tensor weights(device(), "f32", std::array<double, 9>{1, 0, 1, INFINITY, 1, 1, 1, -1, 0});
  const Tensor bias(device(), "f32", std::array{1.0, 1.0, -0.0});
  check_bits({.recorder = recorder, .registry = registry(), .dtype = "f32"},
             {.out_channels = 3, .width = {5, 3, 1, 1, 1, 1}}, x, weights, bias);
}

TEST_P(Convolution, ExactGivesTheBitsOfKokorosCuda) {
  if (backend() != Backend::Cuda) GTEST_SKIP() << "kokoro.cu runs only on CUDA";
  const std::optional<Kernel> oracle = test::kokoro_convolution();
  if (!oracle) GTEST_SKIP() << "reference-kernels/kokoro.cu is absent";
  for_each_kernel("exact_convolution", [&](const Launch& launch) {
    const ConvolutionShape s{.in_channels = 37, .out_channels = 125, .width = {filling(), 7, 1, 3, 9, 9}};
    std::vector<double> sparse = random("f32", weight_count(s), 2).numbers();
    for (size_t i = 0; i < sparse.size(); i += 5) sparse[i] = 0;
    const Tensor weights(device(), "f32", sparse);
    const Tensor x = random("f32", x_count(s), 1);
    const Tensor bias = random("f32", s.out_channels, 3);
    const Tensor ours = blank("f32", y_count(s));
    const Tensor theirs = blank("f32", y_count(s));
    convolve_exactly(launch, {x, weights, bias, ours, s});
    launch.recorder.dispatch(*oracle,
                             {{"x", x},
                              {"w", weights},
                              {"bias", bias},
                              {"y", theirs},
                              {"inputs", s.in_channels},
                              {"time", s.width.size},
                              {"outputs", s.out_channels},
                              {"taps", s.width.taps},
                              {"out_time", s.out_width()},
                              {"pad", s.width.pad_before},
                              {"stride", s.width.stride},
                              {"dilation", s.width.dilation}},
                             Groups{((s.out_channels + 31) / 32) * ((s.out_width() + 63) / 64), 1, 1});
    launch.recorder.finish().run();
    expect_same_bits(ours.read(), theirs.read());
  });
}

TEST_P(Convolution, NamesWhatIsWrong) {
  Recorder recorder(device());
  const Launch launch{.recorder = recorder, .registry = registry(), .dtype = "f32"};
  const Tensor some = blank("f32", 12);
  const auto refuses = [&](const ConvolutionShape& shape, const char* cause, decltype(convolve) operation = convolve) {
    EXPECT_THAT([&] { operation(launch, {some, some, {}, some, shape}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  };
  refuses({.in_channels = 4, .out_channels = 3, .groups = 2}, "3 output channels can't be shared among 2 groups");
  refuses({.width = {.size = 4, .stride = 0}}, "the width has size 4, 1 taps, stride 0");
  refuses({.height = {.size = 4, .taps = 3, .dilation = 2}}, "the filter spans 5, but the padded height is 4");
  refuses({.width = {.size = 4, .output_padding = 1}}, "output padding 1");
  refuses({.width = {.size = 2, .pad_after = 2}, .transposed = true}, "padding of 2 leaves nothing");
  refuses({.height = {.size = 1 << 20}, .width = {.size = 1 << 20}}, "the input is 1048576 x 1048576");
  refuses({.out_channels = 2, .width = {.size = 7}}, "y has 12 elements");
  refuses({.transposed = true}, "can't be transposed", convolve_exactly);
}

TEST(ConvolutionShape, HasPyTorchsOutputSizes) {
  ConvolutionShape shape{.height = {50, 3, 2, 3, 4, 4}, .width = {100, 5, 1, 1, 2, 2}};
  EXPECT_EQ(shape.out_height(), 26);
  EXPECT_EQ(shape.out_width(), 100);
  shape = {.height = {50, 3, 2, 1, 4, 4}, .width = {12, 3, 2, 2, 1, 1, 1}, .transposed = true};
  EXPECT_EQ(shape.out_height(), 93);
  EXPECT_EQ(shape.out_width(), 26);
}

}  // namespace
}  // namespace spate::kernels
