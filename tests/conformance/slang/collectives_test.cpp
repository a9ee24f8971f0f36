#include <algorithm>
#include <cmath>
#include <numeric>

#include "corpus.hpp"

namespace spate::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAreArray;

std::vector<uint32_t> odd_ones(std::vector<uint32_t> keys) {
  std::erase_if(keys, [](uint32_t key) { return key % 2 == 0; });
  return keys;
}

TEST_P(SlangCorpus, TreeSum) {
  std::vector<float> x = small_numbers(100, 1);
  std::vector<float> y(2);
  launch("tree_sum", {{"x", x}, {"y", y}, {"n", 100U}}, {2, 1, 1});
  EXPECT_THAT(y, ElementsAre(std::reduce(x.begin(), x.begin() + 64), std::reduce(x.begin() + 64, x.end())));
}

TEST_P(SlangCorpus, SoftmaxByWaves) {
  constexpr uint32_t kWidth = 150;
  std::vector<float> x = random_floats(size_t{2} * kWidth, 2, 95, 100);
  std::vector<float> y(x.size());
  launch("softmax", {{"x", x}, {"y", y}, {"width", kWidth}}, {2, 1, 1});
  std::array<double, 2> sums{};
  for (size_t at = 0; at < x.size(); ++at) sums.at(at / kWidth) += std::exp(double{x[at]});
  for (size_t at = 0; at < x.size(); ++at) ASSERT_NEAR(y[at], std::exp(double{x[at]}) / sums.at(at / kWidth), 1e-7);
}

TEST_P(SlangCorpus, ScanAndSort) {
  std::vector<uint32_t> keys = random_words(128, 3);
  std::vector<uint32_t> counts(keys.size());
  std::vector<uint32_t> expected(keys.size());
  launch("scan", {{"keys", keys}, {"counts", counts}});
  std::exclusive_scan(keys.begin(), keys.end(), expected.begin(), 0U);
  EXPECT_EQ(counts, expected);
  launch("bitonic_sort", {{"keys", keys}, {"counts", counts}});
  std::ranges::sort(keys);
  EXPECT_EQ(counts, keys);
}

TEST_P(SlangCorpus, HistogramWithMemoryBarriers) {
  std::vector<uint32_t> keys = random_words(192, 4);
  std::vector<uint32_t> counts(64);
  launch("histogram", {{"keys", keys}, {"counts", counts}}, {3, 1, 1});
  std::vector<uint32_t> expected(64);
  for (const uint32_t key : keys) {
    for (uint32_t shift = 0; shift < 32; shift += 8) ++expected[(key >> shift) % 64];
  }
  EXPECT_EQ(counts, expected);
}

TEST_P(SlangCorpus, Compaction) {
  std::vector<uint32_t> keys = random_words(128, 5);
  std::vector<uint32_t> counts(keys.size() + 1);
  launch("compact", {{"keys", keys}, {"counts", counts}}, {2, 1, 1});
  ASSERT_EQ(counts[0], odd_ones(keys).size());
  EXPECT_THAT(std::span(counts).subspan(1, counts[0]), UnorderedElementsAreArray(odd_ones(keys)));

  std::vector<uint32_t> kept(counts[0]);
  std::vector<uint32_t> counter(1);
  launch("append", {{"keys", keys}, {"kept_elements", kept}, {"kept_counter", counter}}, {2, 1, 1});
  EXPECT_THAT(counter, ElementsAre(kept.size()));
  EXPECT_THAT(kept, UnorderedElementsAreArray(odd_ones(keys)));
}

TEST_P(SlangCorpus, RankAmongMatchingLanes) {
  std::vector<uint32_t> keys = random_words(64, 6);
  std::vector<uint32_t> counts(128);
  launch("rank", {{"keys", keys}, {"counts", counts}});
  ASSERT_GE(counts[0], 4);
  for (uint32_t t = 0; t < keys.size(); ++t) {
    const auto matches = [&](uint32_t key) { return key % 4 == keys[t] % 4; };
    EXPECT_EQ(counts[(2 * t) + 1], std::count_if(&keys[t - (t % counts[0])], &keys[t], matches)) << t;
  }
}

TEST_P(SlangCorpus, AtomicExtremesOfFloats) {
  std::vector<float> x = random_floats(128, 7);
  std::vector<float> extremes(2);
  launch("float_extremes", {{"x", x}, {"extremes", extremes}}, {2, 1, 1});
  EXPECT_THAT(extremes, ElementsAre(std::ranges::min(x), std::ranges::max(x)));
}

}  // namespace
}  // namespace spate::test
