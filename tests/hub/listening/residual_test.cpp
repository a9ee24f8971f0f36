#include <cmath>
#include <numeric>

#include "listening.hpp"
#include "spate/kernels/listening/listening.hpp"

namespace spate::kernels {
namespace {

std::vector<float> normed_rows(std::span<const float> x, const std::vector<float>& norm) {
  const size_t width = norm.size() / 2;
  const auto count = static_cast<double>(width);
  std::vector<float> normed;
  for (size_t first = 0; first < x.size(); first += width) {
    const auto row = x.subspan(first, width);
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / count;
    double variance = 1e-5;
    for (const float number : row) variance += std::pow(number - mean, 2) / count;
    for (size_t i = 0; i < width; ++i)
      normed.push_back(static_cast<float>(((row[i] - mean) / std::sqrt(variance) * norm[i]) + norm[width + i]));
  }
  return normed;
}

class AddLayerNorm : public test::BackendTest {
 protected:
  void expect_right(const char* variant, uint32_t splits, uint32_t width, bool has_inner) {
    constexpr uint32_t kRows = 2;
    const std::vector<float> sums = test::random_floats(size_t{splits} * kRows * width, 1);
    const std::vector<float> norm = test::random_floats(size_t{2} * width, 2);
    const std::vector<float> before = test::random_floats(size_t{kRows} * width, 3, 4, 6);
    const std::vector<float> inner = test::random_floats(size_t{2} * width, 4);
    const std::vector<float> bias = test::random_floats(width, 5);
    std::vector<float> after = before;
    for (size_t i = 0; i < sums.size(); ++i) after[i % after.size()] += sums[i] / 2;
    for (size_t i = 0; i < after.size(); ++i) after[i] += bias[i % width] / 2;
    if (has_inner) after = normed_rows(after, inner);

    const auto x = output_from(before);
    const auto y = output<float>(before.size());
    Recorder recorder(device());
    add_layer_norm({.recorder = recorder, .registry = test::library(), .dtype = "f32", .variant = variant},
                   {.sums = upload(sums),
                    .splits = splits,
                    .bias = upload(bias),
                    .scale = 0.5F,
                    .inner = has_inner ? upload(inner) : BufferOf<float>(),
                    .norm = upload(norm),
                    .x = x,
                    .y = y,
                    .rows = kRows,
                    .width = width});
    recorder.finish().run();
    EXPECT_LT(test::relative_l2(x.read(), after), has_inner ? 1e-5 : 1e-6) << variant << " " << width;
    EXPECT_LT(test::relative_l2(y.read(), normed_rows(after, norm)), 1e-4) << variant << " " << width;
  }
};
SPATE_ON_EVERY_BACKEND(AddLayerNorm);

// On a CPU the models never split a product, and the small ones' rows take a workgroup only one turn.
TEST_P(AddLayerNorm, AddsSplitsOfWideRows) {
  for (const char* variant : {"generic", "cpu"}) expect_right(variant, 3, 1280, false);
}

TEST_P(AddLayerNorm, HoldsRowsThatEndInAnyQuad) {
  for (const uint32_t width : {36, 768, 1024, 1280}) expect_right("held", 1, width, width != 768);
}

}  // namespace
}  // namespace spate::kernels
