#include "spate/kernels/conformer/conformer.hpp"

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "normalized.hpp"
#include "spate/compiler/base/error.hpp"

namespace spate::kernels {
namespace {

using test::Estimate;
using test::Tensor;

using Conformer = test::LibraryTest;
SPATE_ON_EVERY_BACKEND(Conformer);

struct Shape {
  uint32_t frames;
  uint32_t channels;
  uint32_t taps;
};

Estimate convolved(const Tensor& x, const Tensor& weights, double bias, Shape shape, size_t frame, size_t channel) {
  test::Sum sum;
  sum.add(bias);
  double gating_error = 0;
  for (size_t tap = 0; tap < shape.taps; ++tap) {
    const size_t source = frame + tap - (shape.taps / 2);
    if (source >= shape.frames) continue;
    const size_t at = (source * 2 * shape.channels) + channel;
    const double term = weights[(channel * shape.taps) + tap] * x[at] / (1 + std::exp(-x[at + shape.channels]));
    sum.add(term);
    gating_error += 0x1p-20 * std::abs(term);
  }
  return {sum.estimate().value, sum.estimate().error + gating_error};
}

/// The norm reads the sums as they were stored. To first order, errors of at most e in them move a normalized z by at
/// most e * (2 + |z|) over the spread.
std::vector<Estimate> layer_normalized(const std::vector<Estimate>& sums, Scalar stored, double epsilon) {
  std::vector<double> values;
  double largest_error = 0;
  double mean = 0;
  double squares = 0;
  for (const auto [value, error] : sums) {
    values.push_back(value);
    largest_error = std::max(largest_error, error + (test::roundoff(stored) * std::abs(value)));
    mean += value / static_cast<double>(sums.size());
    squares += value * value / static_cast<double>(sums.size());
  }
  std::vector result = test::normalized(values, epsilon);
  for (Estimate& z : result)
    z.error += largest_error * (2 + std::abs(z.value)) / std::sqrt(squares - (mean * mean) + epsilon);
  return result;
}

TEST_P(Conformer, GatedDepthwise) {
  constexpr float kEpsilon = 0.01F;
  for_each_kernel("gated_depthwise", [&](const Launch& launch) {
    for (const Shape shape : {Shape{1, 1, 1}, Shape{21, 13, 31}, Shape{3, 1031, 9}, Shape{16, 5, 8}}) {
      for (const ChannelNorm norm : {ChannelNorm::Layer, ChannelNorm::Affine}) {
        const auto [frames, channels, taps] = shape;
        SCOPED_TRACE(testing::Message() << frames << " x " << channels << ", " << taps << " taps");
        const bool biased = taps != 8;
        const Tensor x = random(launch.dtype, size_t{frames} * 2 * channels, 1, 2);
        const Tensor weights = random(launch.dtype, size_t{channels} * taps, 2);
        const Tensor bias = random(launch.dtype, channels, 3);
        const Tensor gain = random(launch.dtype, channels, 4);
        const Tensor shift = random(launch.dtype, channels, 5);
        const Tensor y = blank(launch.dtype, size_t{frames} * channels);
        gated_depthwise(launch, {.x = x,
                                 .weights = weights,
                                 .bias = biased ? Buffer(bias) : Buffer(),
                                 .gain = gain,
                                 .shift = shift,
                                 .y = y,
                                 .frames = frames,
                                 .channels = channels,
                                 .taps = taps,
                                 .norm = norm,
                                 .epsilon = kEpsilon});
        launch.recorder.finish().run();

        std::vector<Estimate> expected;
        for (size_t frame = 0; frame < frames; ++frame) {
          std::vector<Estimate> row(channels);
          for (size_t i = 0; i < channels; ++i) row[i] = convolved(x, weights, biased ? bias[i] : 0, shape, frame, i);
          if (norm == ChannelNorm::Layer) row = layer_normalized(row, y.scalar(), kEpsilon);
          for (size_t i = 0; i < channels; ++i)
            expected.push_back(activated(scaled_and_shifted(row[i], gain[i], shift[i]), Activation::Silu));
        }
        EXPECT_TRUE(matches(y, expected));
      }
    }
  });
}

TEST_P(Conformer, UnfoldsFrames) {
  constexpr uint32_t kChannels = 11;
  for_each_kernel("unfold_frames", [&](const Launch& launch) {
    for (const FrameWindows windows : {FrameWindows{1, 1}, FrameWindows{30, 5, 2, 2}, FrameWindows{9, 2, 3, 4}}) {
      const Tensor x = random(launch.dtype, size_t{windows.frames} * kChannels, 1);
      std::vector<double> padded(size_t{windows.padding} * kChannels);
      padded.append_range(x.numbers());
      padded.resize(padded.size() + (size_t{windows.padding} * kChannels));
      std::vector<double> expected;
      for (size_t first = 0; (first + windows.taps) * kChannels <= padded.size(); first += windows.stride) {
        for (size_t channel = 0; channel < kChannels; ++channel) {
          for (size_t tap = 0; tap < windows.taps; ++tap)
            expected.push_back(padded[((first + tap) * kChannels) + channel]);
        }
      }

      const Tensor y = blank(launch.dtype, size_t{windows.count()} * kChannels * windows.taps);
      unfold_frames(launch, {.x = x, .y = y, .channels = kChannels, .windows = windows});
      launch.recorder.finish().run();
      EXPECT_EQ(y.read(), expected);
    }
  });
}

TEST(FrameWindows, NeedRoomForOne) {
  constexpr FrameWindows kTooWide{.frames = 2, .taps = 5, .padding = 1};
  EXPECT_THAT([&] { kTooWide.count(); }, testing::ThrowsMessage<Error>(testing::HasSubstr("no window of 5 taps")));
}

}  // namespace
}  // namespace spate::kernels
