#include "spate/kernels/linear/linear.hpp"

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "support.hpp"

namespace spate::kernels {
namespace {

using test::Estimate;
using test::Tensor;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr float kSlope = 0.25F;

struct Case {
  ProductShape shape;
  Activation activation = Activation::None;
  bool bias = false;
  bool residual = false;  ///< In y itself.
  uint32_t multiple = 1;  ///< Rows are padded to it, with NaNs.
  uint32_t skew = 0;
  std::string implementation;
};

/// A stack of random matrices with NaNs in its gaps.
struct Stack {
  uint32_t row_stride;
  uint32_t layer_stride;
  Tensor tensor;

  size_t at(uint32_t layer, uint32_t row, uint32_t column) const {
    return (size_t{layer} * layer_stride) + (size_t{row} * row_stride) + column;
  }
  double operator()(uint32_t layer, uint32_t row, uint32_t column) const { return tensor[at(layer, row, column)]; }
  Operand operand() const { return {tensor, row_stride, layer_stride}; }
};

class Linear : public test::LibraryTest {
 protected:
  static Stack stack(const Launch& launch, const Case& c, uint32_t rows, uint32_t columns, uint32_t seed) {
    const auto stride = static_cast<uint32_t>(ceil_div(columns, c.multiple) * c.multiple);
    const uint32_t layer = (rows + 1) * stride;
    const std::vector<float> drawn = test::random_floats(size_t{c.shape.batches} * layer, seed);
    std::vector<double> numbers(drawn.size(), NAN);
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (i % stride < columns && i % layer / stride < rows) numbers[i] = drawn[i];
    }
    return {stride, layer, Tensor(device(), launch.dtype, numbers, c.skew)};
  }

  /// One element of a · b + bias.
  static Estimate product(const Case& c, const Stack& a, const Stack& b, bool transposed, const Tensor& bias,
                          std::array<uint32_t, 3> place) {
    const auto [batch, row, column] = place;
    const double* left = &a.tensor.numbers()[a.at(batch, row, 0)];
    const double* right = &b.tensor.numbers()[transposed ? b.at(batch, column, 0) : b.at(batch, 0, column)];
    const size_t step = transposed ? 1 : b.row_stride;
    test::Sum sum;
    for (size_t k = 0; k < c.shape.k; ++k) sum.add(left[k] * right[k * step]);
    if (c.bias) sum.add(bias[column]);
    return sum.estimate();
  }

  static void expect(const Launch& launch, const Case& c, const Stack& y,
                     const std::function<Estimate(std::array<uint32_t, 3>)>& element) {
    launch.recorder.finish().run();
    std::vector<Estimate> expected(y.tensor.numbers().size());
    for (uint32_t batch = 0; batch < c.shape.batches; ++batch) {
      for (uint32_t row = 0; row < c.shape.m; ++row) {
        for (uint32_t column = 0; column < c.shape.n; ++column)
          expected[y.at(batch, row, column)] = element({batch, row, column});
      }
    }
    EXPECT_TRUE(matches(y.tensor, expected)) << c.shape.m << " x " << c.shape.n << " x " << c.shape.k;
  }

  static void check_matmul(const Launch& launch, const Case& c, bool transposed) {
    const auto [m, n, k, batches] = c.shape;
    const Stack a = stack(launch, c, m, k, 1);
    const Stack b = transposed ? stack(launch, c, n, k, 2) : stack(launch, c, k, n, 2);
    const Stack y = stack(launch, c, m, n, 3);
    const Tensor bias = random(launch.dtype, n, 4, 1, c.skew);
    matmul(launch, {.a = a.operand(),
                    .b = b.operand(),
                    .y = y.operand(),
                    .shape = c.shape,
                    .b_transposed = transposed,
                    .bias = c.bias ? Buffer(bias) : Buffer(),
                    .activation = c.activation,
                    .slope = kSlope,
                    .residual = c.residual ? Buffer(y.tensor) : Buffer()});
    expect(launch, c, y, [&](std::array<uint32_t, 3> place) {
      Estimate result = activated(product(c, a, b, transposed, bias, place), c.activation, kSlope);
      if (c.residual) {
        result.value += y(place[0], place[1], place[2]);
        result.error += test::roundoff(Scalar::F32) * std::abs(result.value);
      }
      return result;
    });
  }

  static void check_swiglu(const Launch& launch, Case c) {
    const auto [m, n, k, batches] = c.shape;
    if (c.activation == Activation::None) c.activation = Activation::Silu;
    const Stack x = stack(launch, c, m, k, 1);
    const Stack gate = stack(launch, c, n, k, 2);
    const Stack up = stack(launch, c, n, k, 3);
    const Stack y = stack(launch, c, m, n, 4);
    const Tensor gate_bias = random(launch.dtype, n, 5, 1, c.skew);
    const Tensor up_bias = random(launch.dtype, n, 6, 1, c.skew);
    swiglu(launch, {.x = x.operand(),
                    .gate = gate.operand(),
                    .up = up.tensor,
                    .y = y.operand(),
                    .shape = c.shape,
                    .gate_bias = c.bias ? Buffer(gate_bias) : Buffer(),
                    .up_bias = c.bias ? Buffer(up_bias) : Buffer(),
                    .activation = c.activation,
                    .slope = kSlope});
    expect(launch, c, y, [&](std::array<uint32_t, 3> place) {
      const Estimate left = activated(product(c, x, gate, true, gate_bias, place), c.activation, kSlope);
      const Estimate right = product(c, x, up, true, up_bias, place);
      const double value = left.value * right.value;
      return Estimate{value, (left.error * (std::abs(right.value) + right.error)) +
                                 (right.error * std::abs(left.value)) +
                                 (test::roundoff(Scalar::F32) * std::abs(value))};
    });
  }

  /// Runs each kernel of that name on cases that its guard admits: ragged tiles from aligned rows, and odd sizes.
  static void check_kernels(std::string_view name, const std::function<void(const Launch&, const Case&)>& check) {
    for_each_large_kernel(name, [&](const Launch& launch) {
      for (const Case& c : cases()) {
        Launch named = launch;
        named.variant = c.implementation;
        check(named, c);
      }
    });
  }

  static std::vector<Case> cases() {
    using enum Activation;
    if (tested().variant == "vectors") {
      const auto rows = tuned("rows", 1);
      const uint32_t odd = tuned("wide", 1) == 0 ? 1 : 0;
      return {{.shape = {rows, 9, 1040 + odd, 2}, .activation = Gelu, .bias = true, .residual = true},
              {.shape = {std::max(rows - 1, 1U), 4, 776 + odd}, .implementation = "split_k"}};
    }
    // A GPU has time for several tiles, and for more steps than there are stages.
    const uint32_t m = tuned("tile_m", 32) - 3;
    const uint32_t n = tuned("tile_n", 64) / (tested().kernel_name == "swiglu" ? 2 : 1);
    const ProductShape shape = on_gpu() ? ProductShape{m, n + 4, 456} : ProductShape{m, n - 4, tuned("tile_k", 64) + 8};
    std::vector<Case> all{{.shape = shape, .activation = LeakyRelu, .bias = true, .residual = true, .multiple = 8}};
    if (on_gpu() || tuned("tile_n", 64) == 64) {
      all.push_back({.shape = {m, n - 3, 19}});
      all.push_back({.shape = {m, n - 3, 65}, .activation = Tanh, .bias = true, .implementation = "split_k"});
    }
    if (on_gpu()) {
      for (const Activation activation : {Relu, Gelu, GeluTanh, Sigmoid})
        all.push_back({.shape = {m, n, 32, 2}, .activation = activation});
    }
    return all;
  }
};

TEST_P(Linear, EveryMatmul) {
  check_kernels("matmul", [](const Launch& launch, const Case& c) { check_matmul(launch, c, false); });
}

TEST_P(Linear, EveryTransposedMatmul) {
  check_kernels("matmul_transposed", [](const Launch& launch, const Case& c) { check_matmul(launch, c, true); });
}

TEST_P(Linear, EverySwiglu) { check_kernels("swiglu", check_swiglu); }

TEST_P(Linear, SplitsOfKAreMerged) {
  in_dtypes("split_k", [](const Launch& launch) {
    const Case c{
        .shape = {7, 13, 136, 2}, .activation = Activation::Tanh, .bias = true, .residual = true, .multiple = 8};
    check_matmul(launch, c, false);
    check_matmul(launch, {.shape = {1, 5, 201}}, true);
    check_swiglu(launch, c);
  });
}

TEST_P(Linear, UnalignedOperandsCanBeCopied) {
  in_dtypes("aligned", [](const Launch& launch) {
    const Case c{.shape = {9, 11, 21, 2}, .bias = true};
    check_matmul(launch, c, false);
    check_swiglu(launch, c);
  });
}

TEST_P(Linear, ManyTilesAndBatchesFromAnyAddress) {
  in_dtypes("", [](const Launch& launch) {
    check_matmul(launch, {.shape = {290, 70, 16, 2}, .multiple = 8, .skew = 1}, true);
    check_matmul(launch, {.shape = {1, 1, 1}}, false);
  });
}

TEST_P(Linear, EveryActivation) {
  using enum Activation;
  in_dtypes("", [](const Launch& launch) {
    for (const Activation activation : {Relu, LeakyRelu, Gelu, GeluTanh, Silu, Sigmoid, Tanh})
      check_matmul(launch, {.shape = {5, 6, 16}, .activation = activation, .bias = true}, true);
  });
}

TEST_P(Linear, MatvecAndSumsAgreeWithTheProduct) {
  in_dtypes("", [](const Launch& launch) {
    const Case c{.shape = {1, 37, 48}, .bias = true};
    const Stack x = stack(launch, c, 1, 48, 1);
    const Stack weights = stack(launch, c, 37, 48, 2);
    const Stack y = stack(launch, c, 1, 37, 3);
    const Tensor bias = random(launch.dtype, 37, 4);
    matvec(launch, {.weights = weights.tensor, .x = x.tensor, .y = y.tensor, .rows = 37, .columns = 48, .bias = bias});
    const Operand sums =
        matmul_sums(launch, {.a = x.tensor, .b = weights.tensor, .shape = c.shape, .b_transposed = true});
    expect(launch, c, y, [&](std::array<uint32_t, 3> place) { return product(c, x, weights, true, bias, place); });

    EXPECT_EQ(sums.row_stride, 40U);
    const std::vector<float> kept = device().download(BufferOf<float>(sums.buffer));
    for (uint32_t column = 0; column < 37; ++column) {
      const Estimate expected = product({.shape = c.shape}, x, weights, true, bias, {0, 0, column});
      EXPECT_NEAR(kept[column], expected.value, expected.error);
    }
  });
}

TEST_P(Linear, BadArgumentsAreNamed) {
  Recorder recorder(device());
  const Launch launch{.recorder = recorder, .registry = registry(), .dtype = "f16"};
  const Tensor six = blank("f16", 6);
  const auto refused = [&](const MatmulArguments& arguments, const char* message) {
    EXPECT_THAT([&] { matmul(launch, arguments); }, ThrowsMessage<Error>(HasSubstr(message)));
  };
  refused({.a = six, .b = six, .y = six, .shape = {2, 2, 0}}, "matmul: k is 0");
  refused({.a = six, .b = six, .y = six, .shape = {1, 2, 4}}, "b has 6 elements of f16, but 1 x 4 x 2");
  refused({.a = {six, 2}, .b = six, .y = six, .shape = {2, 2, 3}}, "the rows of a are 3 long, but 2 apart");
  refused({.a = six, .b = six, .y = {six, 2, 1}, .shape = {1, 2, 1, 2}}, "the layers of y overlap");
  refused({.a = six, .b = six, .y = six, .shape = {1 << 16, 1, 1 << 16}}, "a kernel can index");
  refused({.a = six, .b = six, .y = six, .shape = {1, 6, 1}, .bias = blank("f16", 5)}, "bias has 5 elements");
  EXPECT_THAT([&] { swiglu(launch, {.x = six, .gate = six, .up = six, .y = six, .gate_bias = six}); },
              ThrowsMessage<Error>(HasSubstr("both gate_bias and up_bias")));
  EXPECT_THAT([&] { matmul({.recorder = recorder, .registry = registry()}, {}); },
              ThrowsMessage<Error>(HasSubstr("not f32, f16 or bf16")));
  EXPECT_EQ(recorder.finish().stats().dispatches, 0U);
}

SPATE_ON_EVERY_BACKEND(Linear);

}  // namespace
}  // namespace spate::kernels
