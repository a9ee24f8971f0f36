#include <algorithm>

#include "corpus.hpp"

namespace spate::test {
namespace {

TEST_P(SlangCorpus, TiledMatmulInThreeTypes) {
  constexpr std::array<uint32_t, 3> kSize{10, 14, 20};
  const auto [m, n, k] = kSize;
  const std::vector<float> a = small_numbers(size_t{m} * k, 1);
  const std::vector<float> b = small_numbers(size_t{k} * n, 2);
  std::vector<float> expected(size_t{m} * n);
  for (size_t at = 0; at < expected.size(); ++at) {
    for (size_t term = 0; term < k; ++term) expected[at] += a[(at / n * k) + term] * b[(term * n) + (at % n)];
  }
  const auto check = [&](const std::string& dtype, auto convert) {
    const auto converted = [&](const std::vector<float>& numbers) {
      std::vector<decltype(convert(0))> values(numbers.size());
      std::ranges::transform(numbers, values.begin(), convert);
      return values;
    };
    auto left = converted(a);
    auto right = converted(b);
    decltype(left) product(expected.size());
    launch("general/matmul/generic/" + dtype, {{"a", left}, {"b", right}, {"c", product}, {"size", kSize}}, {2, 2, 1});
    EXPECT_EQ(product, converted(expected)) << dtype;
  };
  check("f32", [](float value) { return value; });
  check("f16", [](float value) { return Half::from(value).bits; });
  check("i32", [](float value) { return static_cast<int32_t>(value); });
}

TEST_P(SlangCorpus, DtypesThatNameTheSourcesTypes) {
  std::vector<uint32_t> blocks{std::bit_cast<uint32_t>(0.5F), 0xFEDCBA98, std::bit_cast<uint32_t>(2.0F), 0x76543210};
  std::vector<float> y(16);
  launch("general/dequantize/generic/q4", {{"data", blocks}, {"y", y}});
  EXPECT_THAT(y, testing::ElementsAre(-4, -3.5, -3, -2.5, -2, -1.5, -1, -0.5, 0, 2, 4, 6, 8, 10, 12, 14));

  std::vector<int8_t> bytes{-128, -1, 0, 1, 127, 5, 6, 7, -8, 9, 10, 11, 12, 13, -14, 15};
  launch("general/dequantize/generic/i8", {{"data", bytes}, {"y", y}});
  EXPECT_THAT(y, testing::ElementsAreArray(bytes));
}

TEST_P(SlangCorpus, FilterSizedBySpecialisationConstants) {
  constexpr int kLength = 50;
  std::vector<float> taps = small_numbers(41, 3);
  std::vector<float> signal = small_numbers(kLength, 4);
  std::vector<float> filtered(kLength);
  launch("fir", {{"taps", taps}, {"n", kLength}, {"signal", signal}, {"filtered", filtered}}, {2, 1, 1});
  std::vector<float> expected(kLength);
  for (int at = 0; at < kLength; ++at) {
    for (int tap = 0; tap < 41; ++tap)
      expected[at] += taps[tap] * signal[std::clamp(at + tap - 20, 0, kLength - 1)] / 2;
  }
  EXPECT_EQ(filtered, expected);
}

}  // namespace
}  // namespace spate::test
