// OA's bindless Slang kernel, compiled unchanged: silu(x gateᵀ + gate_bias) * (x upᵀ + up_bias).

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "matrix.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {
namespace {

using GateUpSwiglu = BackendTest;
SPATE_ON_EVERY_BACKEND(GateUpSwiglu);

TEST_P(GateUpSwiglu, MatchesItsDefinition) {
  const auto source = shared_path("reference-kernels/gate_up_swiglu_bias.slang");
  if (!source) GTEST_SKIP() << "gate_up_swiglu_bias.slang is an outside file, and isn't here";
  static const Kernel kernel = find_kernel(compile_file(*source), "ml/gate_up_swiglu_bias/generic/f32");
  EXPECT_EQ(kernel.compiled().programs.size(), 3U);

  for (const auto [m, n, k] : {std::array{37U, 45U, 71U}, {65U, 3U, 33U}, {1U, 1U, 1U}}) {
    SCOPED_TRACE(fmt::format("{} x {} x {}", m, n, k));
    const Matrix x = dense(m, k).randomise(1);
    const Matrix gate = dense(n, k).randomise(2);
    const Matrix up = dense(n, k).randomise(3);
    const std::vector<float> gate_bias = random_floats(n, 4);
    const std::vector<float> up_bias = random_floats(n, 5);
    const Matrix expected = dense(m, n).fill([&](uint32_t row, uint32_t column) {
      const double gated = dot_rows(x, row, gate, column) + gate_bias[column];
      return gated / (1 + std::exp(-gated)) * (dot_rows(x, row, up, column) + up_bias[column]);
    });

    const auto y = output<float>(expected.cells.size());
    run(kernel,
        {{"input_index", upload(x.cells)},
         {"gate_weight_index", upload(gate.cells)},
         {"up_weight_index", upload(up.cells)},
         {"gate_bias_index", upload(gate_bias)},
         {"up_bias_index", upload(up_bias)},
         {"output_index", y},
         {"m", m},
         {"n", n},
         {"k", k}},
        Groups{divide_up(m, 32), divide_up(n, 32), 1});
    expect_matches(y, expected);
  }
}

}  // namespace
}  // namespace spate::test
