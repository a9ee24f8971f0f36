// What exact mode is for: whole layers that give the bits of a CPU reference.

#include <bit>
#include <cmath>
#include <numbers>

#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/harness/kokoro.hpp"
#include "spate/tests/support/numbers.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {
namespace {

Kernel layer(std::string_view name) {
  static const auto kKernels = compile_file(source_path("tests/conformance/semantics/exact_layers.splash"));
  return find_kernel(kKernels, name);
}

void expect_same_bits(const std::vector<float>& actual, const std::vector<float>& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  size_t wrong = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    const auto got = std::bit_cast<uint32_t>(actual[i]);
    const auto wanted = std::bit_cast<uint32_t>(expected[i]);
    if (got == wanted || ++wrong > 4) continue;
    ADD_FAILURE() << "element " << i << " is " << describe(Scalar::F32, got) << ", not "
                  << describe(Scalar::F32, wanted);
  }
  EXPECT_EQ(wrong, 0) << "of " << actual.size();
}

struct Convolution {
  uint32_t inputs, time, outputs, taps, pad, stride, dilation;
  uint32_t out_time = ((time + (2 * pad) - (dilation * (taps - 1)) - 1) / stride) + 1;
  std::vector<float> x = random_floats(size_t{inputs} * time, 1);
  std::vector<float> w = random_floats(size_t{outputs} * inputs * taps, 2);
  std::vector<float> bias = random_floats(outputs, 3);

  std::vector<float> reference() const {
    std::vector<float> y;
    for (uint32_t output = 0; output < outputs; ++output) {
      for (uint32_t t = 0; t < out_time; ++t) {
        float sum = bias[output];
        for (uint32_t k = 0; k < inputs * taps; ++k) {
          const uint32_t padded = (t * stride) + (k % taps * dilation);
          if (padded < pad || padded >= pad + time) continue;
          sum += w[(output * inputs * taps) + k] * x[(k / taps * time) + padded - pad];
        }
        y.push_back(sum);
      }
    }
    return y;
  }
};

std::vector<Convolution> convolutions() { return {{13, 101, 37, 7, 9, 1, 3}, {5, 150, 9, 3, 1, 2, 1}}; }

/// The shared exp and tanh as a CPU reference would write them, for operands that are finite and not large.
float shared_exp(float x) {
  const float k = std::rint(x * std::numbers::log2e_v<float>);
  const float r = (x - (k * 0x1.62ep-1F)) - (k * 0x1.0bfbe8p-15F);
  float series = 0.00138131587F;
  for (const float term : {0.00836941134F, 0.041668456F, 0.166665152F, 0.49999994F}) series = (series * r) + term;
  return std::ldexp(1 + (r + (r * r * series)), static_cast<int>(k));
}

float shared_tanh(float x) {
  const float size = std::fabs(x);
  if (size >= 0.625F) return std::copysign(1 - (2 / (shared_exp(2 * std::fmin(size, 10.0F)) + 1)), x);
  const float z = x * x;
  float series = -0.00571658369F;
  for (const float term : {0.0206501931F, -0.0537433848F, 0.133314893F, -0.333332837F}) series = (series * z) + term;
  return x + (x * z * series);
}

struct Lstm {
  uint32_t time = 23, inputs = 19, hidden = 45;
  std::vector<float> x = random_floats(size_t{time} * inputs, 4, -2, 2);
  std::vector<float> w = random_floats(size_t{4} * hidden * (inputs + hidden), 5, -0.5F, 0.5F);
  std::vector<float> bias = random_floats(size_t{4} * hidden, 6);

  std::vector<float> reference(float (*exp)(float), float (*tanh)(float)) const {
    const auto logistic = [&](float v) { return 1 / (1 + exp(-v)); };
    std::vector<float> y;
    std::vector<float> cells(hidden);
    std::vector<float> joined(inputs + hidden);
    for (size_t t = 0; t < time; ++t) {
      std::ranges::copy(std::span(x).subspan(t * inputs, inputs), joined.begin());
      std::vector<float> gates = bias;
      for (size_t i = 0; i < w.size(); ++i) gates[i / joined.size()] += w[i] * joined[i % joined.size()];
      for (size_t unit = 0; unit < hidden; ++unit) {
        const auto gate = [&](size_t number) { return gates[(number * hidden) + unit]; };
        cells[unit] = (logistic(gate(1)) * cells[unit]) + (logistic(gate(0)) * tanh(gate(2)));
        y.push_back(joined[inputs + unit] = logistic(gate(3)) * tanh(cells[unit]));
      }
    }
    return y;
  }
};

class ExactLayers : public BackendTest {
 protected:
  static std::vector<float> convolve(const Kernel& kernel, const Convolution& c, Groups groups) {
    const auto y = output<float>(size_t{c.outputs} * c.out_time);
    run(kernel,
        {{"x", upload(c.x)},
         {"w", upload(c.w)},
         {"bias", upload(c.bias)},
         {"y", y},
         {"inputs", c.inputs},
         {"time", c.time},
         {"outputs", c.outputs},
         {"taps", c.taps},
         {"out_time", c.out_time},
         {"pad", c.pad},
         {"stride", c.stride},
         {"dilation", c.dilation}},
        groups);
    return y.read();
  }
  static std::vector<float> convolve(const Convolution& c) {
    return convolve(layer("conv1d"), c, {(c.out_time + 15) / 16, (c.outputs + 7) / 8, 1});
  }
};
SPATE_ON_EVERY_BACKEND(ExactLayers);

TEST_P(ExactLayers, ConvolutionGivesTheBitsOfPlainCpp) {
  for (const Convolution& c : convolutions()) expect_same_bits(convolve(c), c.reference());
}

TEST_P(ExactLayers, ConvolutionGivesTheBitsOfKokorosCuda) {
  if (backend() != Backend::Cuda) GTEST_SKIP() << "kokoro.cu runs only on CUDA";
  const std::optional<Kernel> oracle = kokoro_convolution();
  if (!oracle) GTEST_SKIP() << "reference-kernels/kokoro.cu is absent";
  for (const Convolution& c : convolutions()) {
    const uint32_t tiles = ((c.outputs + 31) / 32) * ((c.out_time + 63) / 64);
    expect_same_bits(convolve(c), convolve(*oracle, c, {tiles, 1, 1}));
  }
}

TEST_P(ExactLayers, LstmGivesTheBitsOfPlainCpp) {
  const Lstm l;
  const auto y = output<float>(size_t{l.time} * l.hidden);
  run(layer("lstm"),
      {{"x", upload(l.x)},
       {"w", upload(l.w)},
       {"bias", upload(l.bias)},
       {"y", y},
       {"time", l.time},
       {"inputs", l.inputs},
       {"hidden", l.hidden}},
      Groups{1, 1, 1});
  expect_same_bits(y.read(), l.reference(shared_exp, shared_tanh));
  EXPECT_LT(relative_l2(y.read(), l.reference(expf, tanhf)), 1e-5);
}

}  // namespace
}  // namespace spate::test
