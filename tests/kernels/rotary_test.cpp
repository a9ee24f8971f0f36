#include "spate/kernels/rotary/rotary.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "support.hpp"

namespace spate::kernels {
namespace {

using test::Estimate;
using test::Tensor;
using testing::HasSubstr;

constexpr uint32_t kTokens = 7;
constexpr uint32_t kHeads = 3;
constexpr uint32_t kPositions = 20;

struct Heads {
  uint32_t size;
  uint32_t width;
  uint32_t gap = 0;  ///< Between the tokens of x.

  uint32_t stride() const { return (kHeads * size) + gap; }
};

double angle_of(uint32_t position, uint32_t pair, uint32_t width) {
  return position * std::pow(100, -2.0 * pair / width);
}

std::vector<Estimate> rotated(const Tensor& x, Heads heads, Pairing pairing, const std::vector<uint32_t>& positions) {
  std::vector<Estimate> y;
  for (uint32_t i = 0; i < kTokens * kHeads; ++i) {
    const size_t start = y.size();
    for (uint32_t j = 0; j < heads.size; ++j)
      y.push_back({x[(i / kHeads * heads.stride()) + (i % kHeads * heads.size) + j], 0});
    for (uint32_t pair = 0; pair < heads.width / 2; ++pair) {
      Estimate& a = y[start + (pairing == Pairing::Halves ? pair : 2 * pair)];
      Estimate& b = y[start + (pairing == Pairing::Halves ? pair + (heads.width / 2) : (2 * pair) + 1)];
      const double angle = std::atan2(b.value, a.value) + angle_of(positions[i / kHeads], pair, heads.width);
      const double length = std::hypot(a.value, b.value);
      a = {length * std::cos(angle), length * 0x1p-22};
      b = {length * std::sin(angle), length * 0x1p-22};
    }
  }
  return y;
}

class Rotary : public test::LibraryTest {
 protected:
  /// Each position has its cosines, and then its sines.
  static RotationTables tables(uint32_t width) {
    std::vector<float> numbers;
    for (uint32_t i = 0; i < kPositions * width; ++i) {
      const double angle = angle_of(i / width, i % (width / 2), width);
      numbers.push_back(static_cast<float>(i % width < width / 2 ? std::cos(angle) : std::sin(angle)));
    }
    const BufferOf<float> both = upload(numbers);
    return {.cosines = both,
            .sines = both.slice(width / 2, both.size() - (width / 2)),
            .positions = kPositions,
            .stride = width};
  }

  static RotaryArguments arguments_for(const Tensor& x, const Tensor& y, Heads heads) {
    return {.x = {x, heads.stride()},
            .y = y,
            .tokens = kTokens,
            .heads = kHeads,
            .head_size = heads.size,
            .width = heads.width,
            .tables = tables(heads.width)};
  }
};
SPATE_ON_EVERY_BACKEND(Rotary);

TEST_P(Rotary, TurnsBothPairingsOverAnyWidth) {
  for_each_kernel("rotary", [&](const Launch& launch) {
    for (const Heads heads : {Heads{2, 2}, Heads{64, 64}, Heads{28, 16, 4}, Heads{13, 6, 5}}) {
      for (const Pairing pairing : {Pairing::Halves, Pairing::Interleaved}) {
        SCOPED_TRACE(testing::Message() << heads.width << " of " << heads.size);
        const Tensor x = random(launch.dtype, size_t{kTokens} * heads.stride(), 1);
        const Tensor y = blank(launch.dtype, size_t{kTokens} * kHeads * heads.size);
        RotaryArguments arguments = arguments_for(x, y, heads);
        arguments.pairing = pairing;
        arguments.first_position = 13U;
        rotate(launch, arguments);
        launch.recorder.finish().run();
        EXPECT_TRUE(matches(y, rotated(x, heads, pairing, {13, 14, 15, 16, 17, 18, 19})));
      }
    }
  });
}

TEST_P(Rotary, WorksInPlaceAtPositionsThatOnlyTheDeviceKnows) {
  constexpr Heads kShape{24, 16};
  Recorder recorder(device());
  const Tensor x = random("f32", size_t{kTokens} * kShape.stride(), 1);
  RotaryArguments arguments = arguments_for(x, x, kShape);
  arguments.first_position = recorder.dynamic<uint32_t>(2);
  arguments.positions = upload<uint32_t>({5, 0, 0, 17, 3, 400, 9});
  rotate({.recorder = recorder, .registry = registry(), .dtype = "f32"}, arguments);
  recorder.finish().run();
  EXPECT_TRUE(matches(x, rotated(x, kShape, Pairing::Halves, {7, 2, 2, 19, 5, kPositions - 1, 11})));
}

TEST_P(Rotary, RefusesWhatItCannotDo) {
  Recorder recorder(device());
  const Tensor x = random("f32", size_t{kTokens} * kHeads * 8, 1);
  RotaryArguments arguments = arguments_for(x, x, {8, 8});
  const auto record = [&] { rotate({.recorder = recorder, .registry = registry(), .dtype = "f32"}, arguments); };
  arguments.first_position = 14U;
  EXPECT_THAT(record, testing::ThrowsMessage<Error>(HasSubstr("at position 20, and the tables have 20")));
  arguments.width = 5;
  EXPECT_THAT(record, testing::ThrowsMessage<Error>(HasSubstr("width is 5; it must be even")));
}

}  // namespace
}  // namespace spate::kernels
