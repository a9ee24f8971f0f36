// Makepad's Kokoro kernels, compiled unchanged, against the textbook definition of each operation.

#include <array>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "matrix.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {
namespace {

constexpr std::string_view kSource = "reference-kernels/kokoro.splash";

const std::vector<Kernel>& kernels() {
  static const std::vector<Kernel> compiled = compile_file(*shared_path(kSource));
  return compiled;
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double leaky(double x, double slope) { return x < 0 ? x * slope : x; }
double snake(double x, double alpha) { return x + (std::pow(std::sin(alpha * x), 2) / alpha); }
double gelu(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * std::pow(x, 3)))));
}

class Kokoro : public BackendTest {
 protected:
  void SetUp() override {
    if (!shared_path(kSource)) GTEST_SKIP() << kSource << " is an outside file, and isn't here";
    BackendTest::SetUp();
  }

  /// Runs a kernel into a new `dst`. With no groups, an invocation makes one vec4 of it.
  static void check(std::string_view name, const Matrix& expected, std::vector<Argument> arguments,
                    std::optional<Groups> groups = std::nullopt) {
    const auto dst = output<float>(expected.cells.size());
    arguments.push_back({"dst", dst});
    const Groups flat{divide_up(expected.rows * expected.stride / 4, 128), 1, 1};
    run(find_kernel(kernels(), name), arguments, groups.value_or(flat));
    expect_matches(dst, expected);
  }
};
SPATE_ON_EVERY_BACKEND(Kokoro);

/// A transposed convolution's shape: input step `t` and tap `k` add to output step `t * stride + k - pad`.
struct Upsampling {
  uint32_t channels;
  uint32_t width;
  uint32_t taps;
  uint32_t stride;
  uint32_t pad;

  Matrix apply(const std::function<double(uint32_t channel, uint32_t tap, uint32_t time)>& term,
               const std::vector<float>& bias) const {
    Matrix out = padded(channels, ((width - 1) * stride) + taps - (2 * pad));
    out.fill([&](uint32_t channel, uint32_t) { return bias[channel]; });
    for (uint32_t channel = 0; channel < channels; ++channel) {
      for (uint32_t time = 0; time < width; ++time) {
        for (uint32_t tap = 0; tap < taps; ++tap) {
          const uint32_t at = (time * stride) + tap;
          if (at >= pad && at - pad < out.columns)
            out(channel, at - pad) += static_cast<float>(term(channel, tap, time));
        }
      }
    }
    return out;
  }

  std::vector<Argument> arguments(const Matrix& x, const Matrix& out) const {
    return {{"channels", channels}, {"iw", width}, {"xs", x.stride},   {"ow", out.columns},
            {"os", out.stride},     {"kw", taps},  {"stride", stride}, {"pad", pad}};
  }
};
constexpr std::array<Upsampling, 3> kUpsamplings{{{5, 37, 20, 10, 5}, {7, 61, 3, 2, 1}, {3, 9, 5, 1, 0}}};

TEST(KokoroSource, CompilesToEveryTarget) {
  if (!shared_path(kSource)) GTEST_SKIP() << kSource << " is an outside file, and isn't here";
  ASSERT_EQ(kernels().size(), 8U);
  for (const Kernel& kernel : kernels()) EXPECT_EQ(kernel.compiled().programs.size(), 3U) << kernel.info().id();
}

TEST_P(Kokoro, Gemm) {
  for (const auto [m, n, k, has_bias] : {std::array{37U, 45U, 71U, 1U}, {65U, 3U, 33U, 0U}, {1U, 1U, 1U, 1U}}) {
    SCOPED_TRACE(fmt::format("{} x {} x {}", m, n, k));
    const Matrix a = padded(m, k).randomise(1);
    const Matrix b_transposed = padded(n, k).randomise(2);
    const Matrix b = padded(k, n).fill([&](uint32_t row, uint32_t column) { return b_transposed(column, row); });
    const std::vector<float> bias = random_floats(m, 3);
    const Matrix expected = padded(m, n).fill([&](uint32_t row, uint32_t column) {
      return dot_rows(a, row, b_transposed, column) + (has_bias != 0 ? bias[row] : 0);
    });
    check("kokoro_gemm", expected,
          {{"a", upload(a.cells)},
           {"b", upload(b.cells)},
           {"bias", has_bias != 0 ? Buffer(upload(bias)) : Buffer()},
           {"m", m},
           {"n", n},
           {"k", k},
           {"astride", a.stride},
           {"bstride", b.stride},
           {"has_bias", has_bias}},
          Groups{divide_up(n, 32), divide_up(m, 32), 1});
  }
}

TEST_P(Kokoro, Im2col) {
  const Matrix x = padded(5, 83).randomise(4);
  const Buffer input = upload(x.cells);
  for (const auto [taps, stride, pad, dilation] : {std::array{7U, 1U, 9U, 3U}, {3U, 1U, 4U, 4U}, {5U, 3U, 2U, 1U}}) {
    SCOPED_TRACE(fmt::format("{} taps, stride {}, dilation {}", taps, stride, dilation));
    const uint32_t width = ((x.columns + (2 * pad) - (dilation * (taps - 1)) - 1) / stride) + 1;
    const Matrix expected = padded(x.rows * taps, width).fill([&](uint32_t row, uint32_t time) {
      const uint32_t at = (time * stride) + (row % taps * dilation);
      return at >= pad && at - pad < x.columns ? x(row / taps, at - pad) : 0;
    });
    check("kokoro_im2col", expected,
          {{"x", input},
           {"x4", input},
           {"ic", x.rows},
           {"iw", x.columns},
           {"xs", x.stride},
           {"ow", width},
           {"os", expected.stride},
           {"kw", taps},
           {"stride", stride},
           {"pad", pad},
           {"dilation", dilation}});
  }
}

TEST_P(Kokoro, Overlap) {
  for (const Upsampling& shape : kUpsamplings) {
    for (const uint32_t has_bias : {0U, 1U}) {
      SCOPED_TRACE(fmt::format("stride {}, has_bias {}", shape.stride, has_bias));
      const Matrix x = padded(shape.channels * shape.taps, shape.width).randomise(5);
      const std::vector<float> bias = random_floats(shape.channels, 6);
      const Matrix expected = shape.apply(
          [&](uint32_t channel, uint32_t tap, uint32_t time) { return x((channel * shape.taps) + tap, time); },
          has_bias != 0 ? bias : std::vector<float>(shape.channels));
      std::vector<Argument> arguments = shape.arguments(x, expected);
      arguments.insert(arguments.end(), {{"x", upload(x.cells)}, {"bias", upload(bias)}, {"has_bias", has_bias}});
      check("kokoro_overlap", expected, arguments);
    }
  }
}

TEST_P(Kokoro, Depthwise) {
  for (const Upsampling& shape : kUpsamplings) {
    SCOPED_TRACE(fmt::format("stride {}", shape.stride));
    const Matrix x = padded(shape.channels, shape.width).randomise(7);
    const Matrix w = dense(shape.channels, shape.taps).randomise(8);
    const std::vector<float> bias = random_floats(shape.channels, 9);
    const Matrix expected = shape.apply(
        [&](uint32_t channel, uint32_t tap, uint32_t time) { return x(channel, time) * w(channel, tap); }, bias);
    std::vector<Argument> arguments = shape.arguments(x, expected);
    arguments.insert(arguments.end(), {{"x", upload(x.cells)}, {"w", upload(w.cells)}, {"bias", upload(bias)}});
    check("kokoro_depthwise", expected, arguments);
  }
}

TEST_P(Kokoro, Element) {
  // Wide enough to reach where tanh saturates.
  const Matrix x = padded(13, 59).randomise(10, 12);
  const Matrix b = padded(13, 59).randomise(11);
  const std::vector<float> alpha = random_floats(x.rows, 12, 0.5, 2);
  const float scale = 0.3F;
  for (uint32_t op = 0; op < 5; ++op) {
    SCOPED_TRACE(fmt::format("op {}", op));
    const Matrix expected = padded(x.rows, x.columns).fill([&](uint32_t row, uint32_t column) {
      const double v = x(row, column);
      return std::array{v * scale, (v + b(row, column)) * scale, leaky(v, scale), snake(v, alpha[row]), gelu(v)}.at(op);
    });
    check("kokoro_element", expected,
          {{"x", upload(x.cells)},
           {"b", upload(b.cells)},
           {"alpha", upload(alpha)},
           {"count", x.rows * x.stride},
           {"stride", x.stride},
           {"op", op},
           {"scale", scale}});
  }
}

Matrix standardise(const Matrix& x, double epsilon) {
  std::vector<double> means(x.rows);
  std::vector<double> variances(x.rows);
  for (uint32_t row = 0; row < x.rows; ++row) {
    for (uint32_t i = 0; i < x.columns; ++i) means[row] += double{x(row, i)} / x.columns;
    variances[row] = (dot_rows(x, row, x, row) / x.columns) - (means[row] * means[row]);
  }
  return padded(x.rows, x.columns).fill([&](uint32_t row, uint32_t column) {
    return (x(row, column) - means[row]) / std::sqrt(variances[row] + epsilon);
  });
}

TEST_P(Kokoro, Norm) {
  const float epsilon = 1e-2F;
  const float slope = 0.2F;
  for (const uint32_t columns : {13U, 1031U}) {
    const Matrix x = padded(5, columns).randomise(13);
    const Matrix standard = standardise(x, epsilon);
    const std::vector<float> affine = random_floats(columns, 14);
    const std::vector<float> beta = random_floats(columns, 15);
    const std::vector<float> alpha = random_floats(x.rows, 16, 0.5, 2);
    for (uint32_t choice = 0; choice < 9; ++choice) {
      const uint32_t mode = choice / 3;
      const uint32_t activation = choice % 3;
      SCOPED_TRACE(fmt::format("{} columns, mode {}, activation {}", columns, mode, activation));
      const Matrix expected = padded(x.rows, columns).fill([&](uint32_t row, uint32_t column) {
        const double z = standard(row, column);
        const double v =
            std::array{z, (z * affine[column]) + beta[column], (z * (1 + affine[row])) + affine[x.rows + row]}.at(mode);
        return std::array{v, leaky(v, slope), snake(v, alpha[row])}.at(activation);
      });
      check("kokoro_norm", expected,
            {{"x", upload(x.cells)},
             {"affine", upload(affine)},
             {"beta", upload(beta)},
             {"alpha", upload(alpha)},
             {"cols", columns},
             {"stride", x.stride},
             {"rows", x.rows},
             {"mode", mode},
             {"activation", activation},
             {"eps", epsilon},
             {"slope", slope}},
            Groups{x.rows, 1, 1});
    }
  }
}

TEST_P(Kokoro, Layout) {
  const Matrix x = padded(19, 31).randomise(17);
  const uint32_t factor = 3;
  const std::array expectations{
      padded(x.columns, x.rows).fill([&](uint32_t row, uint32_t column) { return x(column, row); }),
      padded(x.rows, x.columns * factor).fill([&](uint32_t row, uint32_t column) { return x(row, column / factor); }),
      padded(x.rows, x.columns + factor).fill([&](uint32_t row, uint32_t column) {
        return x(row, column < factor ? factor - column : column - factor);
      }),
  };
  for (uint32_t op = 0; op < expectations.size(); ++op) {
    SCOPED_TRACE(fmt::format("op {}", op));
    const Matrix& expected = expectations.at(op);
    check("kokoro_layout", expected,
          {{"x", upload(x.cells)},
           {"rows", expected.rows},
           {"cols", x.columns},
           {"xs", x.stride},
           {"os", expected.stride},
           {"ow", expected.columns},
           {"op", op},
           {"factor", factor}});
  }
}

/// PyTorch's gate order: input, forget, cell, output.
Matrix lstm(const Matrix& projected, const Matrix& w, const std::vector<float>& bias, bool reverse) {
  const uint32_t hidden = w.columns;
  Matrix out = padded(hidden, projected.columns);
  Matrix state = dense(1, hidden);
  std::vector<double> cells(hidden);
  for (uint32_t step = 0; step < projected.columns; ++step) {
    const uint32_t time = reverse ? projected.columns - 1 - step : step;
    for (uint32_t unit = 0; unit < hidden; ++unit) {
      const auto gate = [&](uint32_t which) {
        const uint32_t row = (which * hidden) + unit;
        return projected(row, time) + bias[row] + dot_rows(w, row, state, 0);
      };
      cells[unit] = (sigmoid(gate(1)) * cells[unit]) + (sigmoid(gate(0)) * std::tanh(gate(2)));
      out(unit, time) = static_cast<float>(sigmoid(gate(3)) * std::tanh(cells[unit]));
    }
    state.fill([&](uint32_t, uint32_t unit) { return out(unit, time); });
  }
  return out;
}

TEST_P(Kokoro, Lstm) {
  for (const auto [hidden, time, reverse] : {std::array{37U, 11U, 0U}, {37U, 11U, 1U}, {256U, 3U, 1U}}) {
    SCOPED_TRACE(fmt::format("{} units, reverse {}", hidden, reverse));
    const Matrix projected = padded(4 * hidden, time).randomise(18);
    const Matrix w = padded(4 * hidden, hidden).randomise(19, 0.3F);
    const std::vector<float> bias = random_floats(w.rows, 20);
    check("kokoro_lstm", lstm(projected, w, bias, reverse != 0),
          {{"projected", upload(projected.cells)},
           {"w", upload(w.cells)},
           {"bias", upload(bias)},
           {"hidden", hidden},
           {"time", time},
           {"stride", projected.stride},
           {"ws", w.stride},
           {"reverse", reverse}},
          Groups{1, 1, 1});
  }
}

}  // namespace
}  // namespace spate::test
