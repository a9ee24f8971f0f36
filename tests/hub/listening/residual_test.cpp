#include <cmath>
#include <numeric>

#include "listening.hpp"
#include "spate/kernels/listening/listening.hpp"

namespace spate::kernels {
namespace {

using AddLayerNorm = test::BackendTest;
SPATE_ON_EVERY_BACKEND(AddLayerNorm);

// On a CPU the models never split a product, and the small ones' rows take a workgroup only one turn.
TEST_P(AddLayerNorm, AddsSplitsOfWideRows) {
  constexpr size_t kSplits = 3;
  constexpr size_t kRows = 2;
  constexpr size_t kWidth = 1280;
  const std::vector<float> sums = test::random_floats(kSplits * kRows * kWidth, 1);
  const std::vector<float> norm = test::random_floats(2 * kWidth, 2);
  const std::vector<float> before = test::random_floats(kRows * kWidth, 3, 4, 6);
  std::vector<float> after = before;
  for (size_t i = 0; i < sums.size(); ++i) after[i % after.size()] += sums[i] / 2;
  std::vector<float> normed;
  for (size_t first = 0; first < after.size(); first += kWidth) {
    const auto row = std::span(after).subspan(first, kWidth);
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / kWidth;
    double variance = 1e-5;
    for (const float number : row) variance += std::pow(number - mean, 2) / kWidth;
    for (size_t i = 0; i < kWidth; ++i) {
      normed.push_back(static_cast<float>(((row[i] - mean) / std::sqrt(variance) * norm[i]) + norm[kWidth + i]));
    }
  }

  for (const char* variant : {"generic", "cpu"}) {
    const auto x = output_from(before);
    const auto y = output<float>(before.size());
    Recorder recorder(device());
    add_layer_norm({.recorder = recorder, .registry = test::library(), .dtype = "f32", .variant = variant},
                   {.sums = upload(sums),
                    .splits = kSplits,
                    .scale = 0.5F,
                    .norm = upload(norm),
                    .x = x,
                    .y = y,
                    .rows = kRows,
                    .width = kWidth});
    recorder.finish().run();
    EXPECT_LT(test::relative_l2(x.read(), after), 1e-6) << variant;
    EXPECT_LT(test::relative_l2(y.read(), normed), 1e-4) << variant;
  }
}

}  // namespace
}  // namespace spate::kernels
