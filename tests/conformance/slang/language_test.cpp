#include <bit>
#include <cmath>

#include "corpus.hpp"
#include "spate/tests/support/spirv_tools.hpp"

namespace spate::test {
namespace {

using testing::ElementsAre;

TEST_P(SlangCorpus, AnInterfaceChosenAsTheKernelRuns) {
  std::vector<uint32_t> x{0, 1, 2, 3, 5, 7, 8, 10};
  std::vector<float> y(8);
  launch("dynamic_shapes", {{"x", x}, {"y", y}});
  EXPECT_THAT(y, ElementsAre(1, 4, 9, 8, 10, 12, 49, 64));
}

TEST_P(SlangCorpus, AStackMachineWithCasesThatFallThrough) {
  std::vector<uint32_t> x{59, 30, 93, 22, 71, 10, 4};  // Push 5, add 3, skip, negate 2, double 7, add 1, stop.
  std::vector<float> y(4);
  launch("stack_machine", {{"x", x}, {"y", y}});
  EXPECT_THAT(y, ElementsAre(150000 - 400 + 8, 150000 - 400 + 3, 1500 - 4, 1500 - 4));
}

TEST_P(SlangCorpus, Gradients) {
  std::vector<float> y(16);
  launch("gradients", {{"y", y}});
  for (size_t a = 0; a < 8; ++a) {  // Of b (a² + a + 1), at b = 3.
    EXPECT_EQ(y[2 * a], 3 * ((2 * a) + 1));
    EXPECT_EQ(y[(2 * a) + 1], (a * a) + a + 1);
  }
}

TEST_P(SlangCorpus, WideIntegers) {
  constexpr uint64_t kSeed = 0x9E3779B97F4A7C15;
  std::vector<uint32_t> words = random_words(8, 1);
  std::vector<uint64_t> states(words.begin(), words.end());
  std::vector<uint64_t> expected = states;
  for (uint64_t& z : expected) {
    z += kSeed;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9;
    z ^= z >> 27U;
    z = (z % 1000000007000) + std::popcount(z) + std::bit_width(z) - 1;
  }
  launch("wide_hash", {{"states", states}, {"seed", kSeed}});
  EXPECT_EQ(states, expected);
}

TEST_P(SlangCorpus, DescriptorHandles) {
  std::vector<float> x{-3, 1, 2, 9};
  std::vector<float> y(4);
  std::vector<float> gain{2, 0, -1, 5};
  launch("handles", {{"given_x", x}, {"given_y", y}, {"given_gain", gain}});
  EXPECT_THAT(y, ElementsAre(-1, 2, 4, 5));
}

TEST_P(SlangCorpus, HeapIndicesInStructs) {
  std::vector<float> x{1, 2, 3, 4, 5, 6, 7};
  std::vector<float> y(4);
  launch("heap_views", {{"slots_x", x}, {"slots_y", y}, {"slots", std::array{0U, 0U}}});
  EXPECT_THAT(y, ElementsAre(2, 4, 6, 8));
}

TEST_P(SlangCorpus, BuffersPickedAsTheKernelRuns) {
  std::array<std::vector<int32_t>, 3> bins{{{0, 1, 2}, {0, 3, 4}, {0, 5, 6}}};
  launch("scatter", {{"bins_0", bins[0]}, {"bins_1", bins[1]}, {"bins_2", bins[2]}});
  EXPECT_THAT(bins, ElementsAre(ElementsAre(1, 1, 32), ElementsAre(5, 13, 44), ElementsAre(9, 25, 56)));
}

TEST_P(SlangCorpus, TwoParameterBlocksOfOneType) {
  std::vector<float> first{1, 2, 3, 4};
  std::vector<float> second{10, 10, -10, 0};
  std::vector<float> y{1, 1, 2, 2};
  launch("layers",
         {{"first_weights", first}, {"first_bias", 1.0F}, {"second_weights", second}, {"second_bias", 0.5F}, {"y", y}});
  EXPECT_THAT(y, ElementsAre(20.5, 30.5, -69.5, 0.5));
}

TEST_P(SlangCorpus, Pointers) {
  struct Node {
    std::array<float, 3> position;
    int32_t next;
  };
  std::vector<float> x{1, 2, 3, 10, 20, 30};
  std::vector<Node> nodes{{{7, 7, 7}, 5}, {{8, 8, 8}, -2}};
  std::vector<int32_t> total{0, 100};
  launch("pointers", {{"x", x}, {"nodes", nodes}, {"total", total}});
  EXPECT_THAT(nodes[0].position, ElementsAre(7, 9, 7));
  EXPECT_THAT(nodes[1].position, ElementsAre(8, 90, 8));
  EXPECT_THAT(total, ElementsAre(0, 103));
}

TEST_P(SlangCorpus, GetDimensions) {
  std::vector<float> x{0, 100, 0, 200, 0, 300};
  std::vector<float> y(5);
  launch("lengths", {{"x", x}, {"y", y}, {"x_bytes", 24U}, {"y_bytes", 20U}});
  EXPECT_THAT(y, ElementsAre(128, 228, 328, 0, 0));
}

TEST_P(SlangCorpus, NarrowLoadsBesideNeighboursStores) {
  std::vector<uint16_t> y;
  std::vector<uint16_t> expected;
  for (int value = 1; value <= 8; ++value) {
    y.push_back(Half::from(value).bits);
    expected.push_back(Half::from(3 * value).bits);
  }
  launch("halves_in_place", {{"y", y}});
  EXPECT_EQ(y, expected);
}

TEST_P(SlangCorpus, ExtensionsOfGlsl) {
  if (!has_spirv_tools()) GTEST_SKIP() << "glslang, spirv-as or spirv-opt was not found";
  const auto bits = [](float number) { return std::bit_cast<int32_t>(number); };
  std::vector<int32_t> x{0x01020304, 0x01020304, -1, -1, 5, INT32_MAX - 3, INT32_MIN + 1, -2};
  x.insert(x.end(), {bits(2051), bits(1e-6F), bits(-1e9F), bits(0.25F)});
  std::vector<int32_t> y(20);
  launch("extensions", {{"X", x}, {"X_bytes", 48U}, {"y", y}});
  const auto row = [&](size_t index) { return std::span(y).subspan(4 * index, 4); };
  EXPECT_THAT(row(0), ElementsAre(6, 6, 26, 26));
  EXPECT_THAT(row(1), ElementsAre(15, INT32_MAX, INT32_MIN, -6));
  EXPECT_THAT(row(2), ElementsAre(15, INT32_MIN + 6, INT32_MIN + 1021, -1));
  EXPECT_THAT(row(3), ElementsAre(bits(2052), 0, bits(-INFINITY), bits(0.25F)));
  EXPECT_THAT(row(4), ElementsAre(41, 42, 43, 40));
}

}  // namespace
}  // namespace spate::test
