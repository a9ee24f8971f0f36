#include "spate/runtime/core/detail/hazards.hpp"

#include <algorithm>
#include <array>

#include "fixture.hpp"

namespace spate::detail {
namespace {

using testing::ElementsAre;
using Step = std::vector<Access>;

const std::array<char, 3> kMemories{};

Access reads(size_t memory, uint64_t begin, uint64_t end) { return {&kMemories.at(memory), begin, end, false}; }
Access writes(size_t memory, uint64_t begin, uint64_t end) { return {&kMemories.at(memory), begin, end, true}; }

bool conflict(const Step& one, const Step& other) {
  return std::ranges::any_of(one, [&](const Access& a) {
    return std::ranges::any_of(other, [&](const Access& b) {
      return a.memory == b.memory && (a.writes || b.writes) && a.begin < b.end && b.begin < a.end;
    });
  });
}

std::vector<Step> random_steps(size_t count, uint32_t bytes, uint32_t write_odds, uint32_t seed) {
  std::vector<Step> steps(count);
  const std::vector<uint32_t> words = test::random_words(2 * count, seed);
  for (size_t i = 0; i < words.size(); ++i) {
    const uint32_t word = words[i];
    const uint64_t begin = (word >> 8 & 0xFF) % bytes;
    const uint64_t end = begin + 1 + (word >> 16 & 0xFF) % (bytes - begin);
    steps[i / 2].push_back(((word >> 24) % write_odds == 0 ? writes : reads)(word % kMemories.size(), begin, end));
  }
  return steps;
}

TEST(Barriers, MatchASearchOfEveryPair) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const std::vector<Step> steps = random_steps(100, 24, 6, seed);
    BarrierTracker tracker;
    size_t since = 0;
    for (size_t i = 0; i < steps.size(); ++i) {
      const bool hazard =
          std::any_of(&steps[since], &steps[i], [&](const Step& step) { return conflict(step, steps[i]); });
      ASSERT_EQ(tracker.add(steps[i]), hazard) << "seed " << seed << ", step " << i;
      if (hazard) since = i;
    }
  }
}

/// Every hazard must be ordered, and no edge be implied by others. When `exact`, every edge must be a hazard.
void check_dependencies(const std::vector<Step>& steps, bool exact) {
  DependencyTracker tracker;
  std::vector<std::bitset<512>> ancestors(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    const std::vector<uint32_t> after = tracker.add(steps[i]);
    for (const uint32_t earlier : after) ancestors[i] |= ancestors[earlier];
    for (const uint32_t earlier : after) {
      ASSERT_FALSE(ancestors[i][earlier]) << i << " reaches " << earlier << " twice";
      ASSERT_TRUE(!exact || conflict(steps[i], steps[earlier])) << i << " needn't wait for " << earlier;
      ancestors[i].set(earlier);
    }
    for (size_t j = 0; j < i; ++j) ASSERT_TRUE(ancestors[i][j] || !conflict(steps[i], steps[j])) << i << " races " << j;
  }
}

TEST(Dependencies, AreTheHazardsTransitivelyReduced) {
  for (uint32_t seed = 0; seed < 20; ++seed) check_dependencies(random_steps(100, 24, 4, seed), true);
}

TEST(Dependencies, StaySoundWithManyReadersAndPieces) {
  for (uint32_t seed = 0; seed < 3; ++seed) check_dependencies(random_steps(500, 250, 100, seed), false);
}

// Each step appends to a cache and reads all of it, so it has a hazard with every step before.
TEST(Dependencies, ALongChainStaysAChain) {
  constexpr uint32_t kSteps = 5000;
  DependencyTracker tracker;
  tracker.add(Step{writes(0, 0, 8), writes(1, 0, kSteps)});
  for (uint32_t i = 1; i < kSteps; ++i) {
    ASSERT_THAT(tracker.add(Step{reads(0, 0, 8), reads(1, 0, kSteps), writes(1, i, i + 1)}), ElementsAre(i - 1));
  }
}

TEST(Dependencies, ManyReadersThenManyWritersGiveFewEdges) {
  constexpr uint32_t kSteps = 2000;
  DependencyTracker tracker;
  size_t edges = 0;
  for (uint32_t i = 0; i < kSteps; ++i) edges += tracker.add(Step{reads(0, 0, kSteps)}).size();
  for (uint32_t i = 0; i < kSteps; ++i) edges += tracker.add(Step{writes(0, i, i + 1)}).size();
  EXPECT_LT(edges, size_t{70} * kSteps);
}

}  // namespace
}  // namespace spate::detail
