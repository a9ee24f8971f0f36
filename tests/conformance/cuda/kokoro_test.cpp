// Makepad's kokoro.cu, compiled unchanged. Its sums are all of `__fadd_rn` and `__fmul_rn`, which nvcc never fuses, so
// plain C++ in the same order gives the bits of nvcc's build.

#include <bit>
#include <cmath>

#include "cuda_test.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {
namespace {

class CudaKokoro : public CudaSourceTest {
 protected:
  void SetUp() override {
    if (!shared_path(kSource)) GTEST_SKIP() << "kokoro.cu is an outside file, and isn't here";
    CudaSourceTest::SetUp();
  }

  static Kernel kokoro(std::string_view name) { return kernel(std::filesystem::absolute(*shared_path(kSource)), name); }

  static std::vector<uint32_t> bits_of(const std::vector<float>& values) {
    std::vector<uint32_t> bits;
    bits.reserve(values.size());
    for (const float value : values) bits.push_back(std::bit_cast<uint32_t>(value));
    return bits;
  }

  static uint32_t divide_up(int count, int step) { return (count + step - 1) / step; }

  static std::vector<float> random(int rows, int columns, uint32_t seed) {
    return random_floats(static_cast<size_t>(rows) * columns, seed);
  }

 private:
  static constexpr std::string_view kSource = "reference-kernels/kokoro.cu";
};
SPATE_ON_EVERY_BACKEND(CudaKokoro);

TEST_P(CudaKokoro, ConvolutionIsExact) {
  for (const auto [inputs, time, outputs, taps, pad, stride, dilation] :
       {std::array{13, 101, 37, 7, 9, 1, 3}, {5, 150, 9, 3, 1, 2, 1}}) {
    const int out_time = ((time + (2 * pad) - (dilation * (taps - 1)) - 1) / stride) + 1;
    const auto x = random(inputs, time, 1);
    const auto w = random(outputs, inputs * taps, 2);
    const auto bias = random(outputs, 1, 3);
    std::vector<float> expected;
    for (int i = 0; i < outputs * out_time; ++i) {
      float& sum = expected.emplace_back(bias[i / out_time]);
      for (int k = 0; k < inputs * taps; ++k) {
        const int t = (i % out_time * stride) + (k % taps * dilation) - pad;
        if (t >= 0 && t < time) sum += w[(i / out_time * inputs * taps) + k] * x[(k / taps * time) + t];
      }
    }
    const auto y = output<float>(expected.size());
    run(kokoro("mkko_conv1d_kernel"),
        {{"x", upload(x)},
         {"w", upload(w)},
         {"bias", upload(bias)},
         {"y", y},
         {"in_ch", inputs},
         {"time", time},
         {"out_ch", outputs},
         {"kernel", taps},
         {"out_time", out_time},
         {"pad", pad},
         {"stride", stride},
         {"dilation", dilation}},
        Groups{divide_up(outputs, 32) * divide_up(out_time, 64), 1, 1});
    EXPECT_EQ(bits_of(y.read()), bits_of(expected));
  }
}

TEST_P(CudaKokoro, InputProjectionIsExact) {
  constexpr int kTime = 67;
  constexpr int kInputs = 45;
  constexpr int kGates = 72;
  const auto x = random(kTime, kInputs, 1);
  const auto w = random(kGates, kInputs, 2);
  const auto first = random(kGates, 1, 3);
  const auto second = random(kGates, 1, 4);
  std::vector<float> expected;
  for (int i = 0; i < kTime * kGates; ++i) {
    float& sum = expected.emplace_back(first[i % kGates] + second[i % kGates]);
    for (int k = 0; k < kInputs; ++k) sum += w[(i % kGates * kInputs) + k] * x[(i / kGates * kInputs) + k];
  }
  const auto gates = output<float>(expected.size());
  run(kokoro("mkko_lstm_input_kernel"),
      {{"x", upload(x)},
       {"w", upload(w)},
       {"bias_ih", upload(first)},
       {"bias_hh", upload(second)},
       {"gates", gates},
       {"time", kTime},
       {"input", kInputs},
       {"gate_count", kGates}},
      Groups{4, 1, 1});
  EXPECT_EQ(bits_of(gates.read()), bits_of(expected));
}

TEST_P(CudaKokoro, StepsAnLstmFromNoState) {
  constexpr int kHidden = 37;
  const Kernel step = kokoro("mkko_lstm_step_kernel");
  EXPECT_EQ(step.compiled().program(Target::Spirv)->requirements.subgroup_size, 32);
  const auto w = random(4 * kHidden, kHidden, 1);
  const auto c = output<float>(kHidden);
  std::vector<double> cells(kHidden);
  std::vector<float> state(kHidden);
  Buffer previous;
  for (uint32_t t = 0; t < 2; ++t) {
    const auto gates = random(4, kHidden, 2 + t);
    std::vector<double> sums(gates.begin(), gates.end());
    for (size_t i = 0; i < w.size(); ++i) sums[i / kHidden] += w[i] * state[i % kHidden];
    for (int j = 0; j < kHidden; ++j) {
      const auto gate = [&](int which) { return 1 / (1 + std::exp(-sums[(which * kHidden) + j])); };
      cells[j] = (gate(1) * cells[j]) + (gate(0) * std::tanh(sums[(2 * kHidden) + j]));
      state[j] = static_cast<float>(gate(3) * std::tanh(cells[j]));
    }
    const auto y = output<float>(kHidden);
    run(step,
        {{"gates", upload(gates)}, {"w", upload(w)}, {"previous", previous}, {"c", c}, {"y", y}, {"hidden", kHidden}},
        Groups{divide_up(kHidden, 4), 1, 1});
    EXPECT_LT(relative_l2(y.read(), state), 1e-6);
    previous = y;
  }
}

}  // namespace
}  // namespace spate::test
