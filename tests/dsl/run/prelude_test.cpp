#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "spate/tests/harness/backend_test.hpp"

namespace spate {
namespace {

using Prelude = test::BackendTest;
SPATE_ON_EVERY_BACKEND(Prelude);

TEST_P(Prelude, ActivationsMatchTheirFormulas) {
  static const Kernel kKernel = test::compile_splash(R"({ activations: {
      x: shader.buffer(f32)
      y: shader.buffer_rw(vec4f)
      main: fn() {
          let i = group_id().x
          let x = self.x[i]
          self.y[2 * i] = vec4f(relu(x), leaky_relu(x, 0.1), sigmoid(x), silu(x))
          self.y[2 * i + 1] = vec4f(gelu(vec2f(x)).y, gelu_tanh(x), softplus(x), snake(x, 0.5))
      }
  } })");
  const std::vector<float> inputs{-200, -6, -1.25, -0.01, 0, 0.3, 1, 4.5, 200};
  const auto y = output<float>(8 * inputs.size());
  run(kKernel, {{"x", upload(inputs)}, {"y", y}}, Groups{static_cast<uint32_t>(inputs.size()), 1, 1});
  const std::vector<float> got = y.read();
  for (size_t i = 0; i < inputs.size(); ++i) {
    const double x = inputs[i];
    const double logistic = 0.5 + (0.5 * std::tanh(x / 2));
    const std::array expected{std::max(x, 0.0),
                              x < 0 ? 0.1 * x : x,
                              logistic,
                              x * logistic,
                              x * std::erfc(-x / std::numbers::sqrt2) / 2,
                              x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)))) / 2,
                              std::log1p(std::exp(x)),
                              x + 1 - std::cos(x)};
    for (size_t k = 0; k < expected.size(); ++k) {
      EXPECT_NEAR(got[(8 * i) + k], expected[k], 2e-6 * std::max(1.0, std::abs(x))) << "function " << k << " of " << x;
    }
  }
}

/// The workgroup is no multiple of any subgroup size, and its scratch is as small as is allowed.
std::string reductions_source(bool is_exact) {
  return fmt::format(R"({{ reductions: {{
      precise_math: {}
      workgroup_size: 67
      workgroup_size_y: 2
      x: shader.buffer(f32)
      y: shader.buffer_rw(f32)
      scratch: shader.workgroup(f32, 34)
      main: fn() {{
          let x = self.x[local_index()]
          let at = local_index() * 6
          self.y[at] = workgroup_add(self.scratch, x)
          self.y[at + 1] = workgroup_max(self.scratch, x)
          self.y[at + 2] = workgroup_min(self.scratch, x)
          self.y[at + 3] = workgroup_exclusive_add(self.scratch, x)
          self.y[at + 4] = workgroup_inclusive_add(self.scratch, x)
          self.y[at + 5] = workgroup_add(self.scratch, 1)
      }}
  }} }})",
                     is_exact);
}

std::vector<float> reduce_on(Device& device, bool is_exact, const std::vector<float>& x) {
  static const std::array kKernels{test::compile_splash(reductions_source(false)),
                                   test::compile_splash(reductions_source(true))};
  std::vector<float> y(6 * x.size());
  const auto results = device.upload(y);
  Recorder recorder(device);
  recorder.dispatch(kKernels[is_exact ? 1 : 0], {{"x", device.upload(x)}, {"y", results}}, Groups{1, 1, 1});
  recorder.finish().run();
  device.read(results, std::as_writable_bytes(std::span(y)));
  return y;
}

void expect_reductions(Device& device) {
  // Whole numbers, so that every order of adding gives the same sum.
  std::vector<float> x = test::random_floats(134, 1, -500, 400);
  for (float& value : x) value = std::round(value);
  std::vector<float> expected;
  float before = 0;
  for (const float value : x) {
    expected.insert(expected.end(), {std::accumulate(x.begin(), x.end(), 0.0F), std::ranges::max(x),
                                     std::ranges::min(x), before, before + value, 134});
    before += value;
  }
  EXPECT_EQ(reduce_on(device, false, x), expected);
  EXPECT_EQ(reduce_on(device, true, x), expected);
}

TEST_P(Prelude, ReducesAndScansAcrossAWorkgroup) { expect_reductions(device()); }

TEST_P(Prelude, ExactSumsHaveTheSameBitsEverywhere) {
  const std::vector<float> x = test::random_floats(134, 2);
  EXPECT_EQ(reduce_on(device(), true, x), reduce_on(Device::interpreter(4), true, x));
}

TEST(PreludeOnTheInterpreter, ReducesAndScansAtEverySubgroupSize) {
  for (uint32_t size = 4; size <= 128; size *= 2) {
    SCOPED_TRACE(size);
    expect_reductions(Device::interpreter(size));
  }
}

TEST_P(Prelude, PhiloxGivesThePublishedAnswers) {
  static const Kernel kKernel = test::compile_splash(R"({ known: {
      keys: shader.buffer(vec2u)
      words: shader.buffer_rw(vec4u)
      main: fn() { self.words[group_id().x] = philox(self.keys[group_id().x], self.words[group_id().x]) }
  } })");
  const auto words = output_from<uint32_t>({0, 0, 0, 0, 0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344});
  run(kKernel, {{"keys", upload<uint32_t>({0, 0, 0xA4093822, 0x299F31D0})}, {"words", words}}, Groups{2, 1, 1});
  EXPECT_THAT(words.read(), testing::ElementsAre(0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8, 0xD16CFE09, 0x94FDCCEB,
                                                 0x5001E420, 0x24126EA1));
}

TEST_P(Prelude, RandomNumbersHaveTheirDistributions) {
  static const Kernel kKernel = test::compile_splash(R"({ draw: {
      workgroup_size: 64
      y: shader.buffer_rw(vec2f)
      main: fn() { self.y[global_id().x] = vec2f(random_uniform(7, global_id().x), random_normal(8, global_id().x)) }
  } })");
  constexpr uint32_t kCount = 2048;
  const auto y = output<std::array<float, 2>>(kCount);
  run(kKernel, {{"y", y}}, Groups{kCount / 64, 1, 1});
  std::array<std::vector<double>, 2> quantiles;
  for (const auto& [uniform, normal] : y.read()) {
    quantiles[0].push_back(uniform);
    quantiles[1].push_back(std::erfc(-normal / std::numbers::sqrt2) / 2);
  }
  // Kolmogorov and Smirnov's test, at the 1% level.
  for (std::vector<double>& sample : quantiles) {
    std::ranges::sort(sample);
    for (uint32_t i = 0; i < kCount; ++i) ASSERT_NEAR(sample[i], (i + 0.5) / kCount, 1.63 / std::sqrt(kCount));
  }
}

}  // namespace
}  // namespace spate
