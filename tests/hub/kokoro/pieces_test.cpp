#include "spate/hub/models/kokoro/pieces.hpp"

#include <random>

#include <gmock/gmock.h>

namespace spate::hub::kokoro {
namespace {

using testing::ElementsAre;
using Ids = std::vector<uint32_t>;

TEST(KokoroPieces, LeaveWhatFitsWhole) {
  EXPECT_THAT(cut_into_pieces(Ids{0, 50, 0}, Ids{10, 80, 10}, 100), ElementsAre(Piece{0, 100}));
}

TEST(KokoroPieces, EndInTheLongestPauseOfTheirSecondHalf) {
  const Ids tokens{0, 50, 16, 50, 3, 50, 16, 50, 0};
  const Ids durations{30, 25, 2, 13, 10, 12, 4, 50, 4};
  EXPECT_THAT(cut_into_pieces(tokens, durations, 100), ElementsAre(Piece{0, 75}, Piece{75, 75}));
}

TEST(KokoroPieces, CoverEveryFrameOnceWithinTheirLimits) {
  for (uint32_t round = 0; round < 300; ++round) {
    std::mt19937 random(round);
    const uint32_t most = 8 + (random() % 200);
    Ids tokens(3 + (random() % 100));
    Ids durations;
    uint32_t total = 0;
    for (uint32_t& token : tokens) {
      token = random() % 178;
      total += durations.emplace_back(1 + (random() % (round % 2 == 0 ? 5 : 500)));
    }
    uint32_t next = 0;
    for (const Piece piece : cut_into_pieces(tokens, durations, most)) {
      ASSERT_EQ(piece.first, next);
      ASSERT_LE(piece.frames, most);
      ASSERT_GE(piece.frames, std::min(most / 4, total));
      next += piece.frames;
    }
    ASSERT_EQ(next, total);
  }
}

}  // namespace
}  // namespace spate::hub::kokoro
