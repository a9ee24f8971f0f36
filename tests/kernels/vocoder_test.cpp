#include "spate/kernels/vocoder/vocoder.hpp"

#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "support.hpp"

namespace spate::kernels {
namespace {

using std::numbers::pi;
using test::Estimate;
using test::Tensor;
using testing::ElementsAre;

using Vocoder = test::LibraryTest;
SPATE_ON_EVERY_BACKEND(Vocoder);

TEST_P(Vocoder, GathersByRowsAndByColumns) {
  for_each_kernel("gather_matrix", [&](const Launch& launch) {
    const Tensor x = random("f32", 400, 1);
    const std::vector<uint32_t> picks{3, 0, 3};
    const GatheredAxis picked{.size = 3, .stride = 100, .indices = upload(picks)};
    const Tensor rows = blank(launch.dtype, 300);
    const Tensor columns = blank(launch.dtype, 300);
    gather_matrix(launch, {.x = x.floats(), .y = rows, .rows = picked, .columns = {.size = 100}});
    gather_matrix(launch, {.x = x.floats(), .y = columns, .rows = {.size = 100}, .columns = picked});
    launch.recorder.finish().run();
    std::vector<Estimate> by_rows;
    std::vector<Estimate> by_columns;
    for (size_t i = 0; i < 300; ++i) {
      by_rows.push_back({x[(size_t{100} * picks[i / 100]) + (i % 100)]});
      by_columns.push_back({x[(size_t{100} * picks[i % 3]) + (i / 3)]});
    }
    EXPECT_TRUE(matches(rows, by_rows));
    EXPECT_TRUE(matches(columns, by_columns));
    EXPECT_THROW(gather_matrix(launch, {.x = x.floats(), .y = rows, .rows = {.size = 5, .stride = 100}}), Error);
  });
}

TEST_P(Vocoder, SumsResampledSignals) {
  constexpr size_t kSteps = 518;
  for_each_kernel("sum_signals", [&](const Launch& launch) {
    const auto check = [&](Resampling resampling, size_t x_steps, bool three, auto source_of) {
      const Tensor x = random(launch.dtype, 2 * x_steps, 1);
      const Tensor addend = random(launch.dtype, 2 * kSteps, 2);
      const Tensor y = random(launch.dtype, 2 * kSteps, 3);
      sum_signals(launch, {.x = x,
                           .addend = addend,
                           .second_addend = three ? Buffer(y) : Buffer(),
                           .y = y,
                           .channels = 2,
                           .steps = kSteps,
                           .resampling = resampling,
                           .scale = 0.5F,
                           .activation = Activation::LeakyRelu,
                           .slope = 0.25F});
      launch.recorder.finish().run();
      std::vector<Estimate> expected;
      for (size_t i = 0; i < 2 * kSteps; ++i) {
        const double sum = x[(i / kSteps * x_steps) + source_of(i % kSteps)] + addend[i] + (three ? y[i] : 0);
        expected.push_back({sum * (sum < 0 ? 0.125 : 0.5), 2e-7});
      }
      EXPECT_TRUE(matches(y, expected));
    };
    check(Resampling::None, kSteps, true, [](size_t step) { return step; });
    check(Resampling::Doubled, kSteps / 2, false, [](size_t step) { return step / 2; });
    check(Resampling::Reflected, kSteps - 1, false, [](size_t step) { return step == 0 ? 1 : step - 1; });
  });
}

TEST_P(Vocoder, RoundsDurationsToEvenAndFindsEachFramesToken) {
  const auto durations = output<uint32_t>(4);
  const auto owners = output<uint32_t>(8);
  Recorder recorder(device());
  const Launch launch{.recorder = recorder, .registry = registry()};
  // The sums are 0, 1, 1.5 and 2, over a speed of 0.4.
  const auto logits = upload<float>({-50, -50, 0, 0, 50, 0, 50, 50});
  token_durations(launch, {.logits = logits, .durations = durations, .tokens = 4, .bins = 2, .speed = 0.4F});
  frame_tokens(launch, {.durations = durations, .owners = owners, .tokens = 4, .first_frame = 1, .frames = 8});
  recorder.finish().run();
  EXPECT_THAT(durations.read(), ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(owners.read(), ElementsAre(1, 1, 2, 2, 2, 2, 3, 3));
  EXPECT_THROW(token_durations(launch, {.logits = logits, .durations = durations, .speed = 0}), Error);
}

TEST_P(Vocoder, MakesTheSinesOfAPitch) {
  constexpr size_t kSteps = 140;
  constexpr size_t kEach = 4;
  std::vector<float> pitch(kSteps);
  std::vector<double> turns(kSteps);
  for (size_t i = 0; i < kSteps; ++i) {
    pitch[i] = static_cast<float>(i % 30);
    turns[i] = (i == 0 ? 0 : turns[i - 1]) + (kEach * pitch[i] / 1024.0);
  }
  const Tensor signal = blank("f32", kSteps * kEach);
  Recorder recorder(device());
  harmonic_source({.recorder = recorder, .registry = registry()}, {.pitch = upload(pitch),
                                                                   .weights = upload<float>({2, -1}),
                                                                   .bias = upload<float>({0.25F}),
                                                                   .signal = signal.floats(),
                                                                   .steps = kSteps,
                                                                   .step_samples = kEach,
                                                                   .rate = 1024,
                                                                   .amplitude = 0.5F,
                                                                   .voiced_above = 10});
  recorder.finish().run();
  std::vector<Estimate> expected;
  for (size_t i = 0; i < kSteps * kEach; ++i) {
    const double place = std::clamp(((static_cast<double>(i) + 0.5) / kEach) - 0.5, 0.0, kSteps - 1.0);
    const auto before = static_cast<size_t>(place);
    const double phase =
        2 * pi * std::lerp(turns[before], turns[std::min(before + 1, kSteps - 1)], place - std::floor(place));
    const double sines = pitch[i / kEach] > 10 ? std::sin(phase) - (0.5 * std::sin(2 * phase)) : 0;
    // Each of the two terms has the error of a phase that is rounded eight times.
    expected.push_back({std::tanh(sines + 0.25), 1e-6 + (16 * test::roundoff(Scalar::F32) * phase)});
  }
  EXPECT_TRUE(matches(signal, expected));
}

TEST_P(Vocoder, GivesMagnitudesAndAngles) {
  for_each_kernel("polar_spectrum", [&](const Launch& launch) {
    const auto spectrum = upload<float>({-2, 0, 3, 4, -1e-3F, 0, -2, 0, -3, -4, 0, 1});
    const Tensor polar = blank(launch.dtype, 12);
    polar_spectrum(launch, {.spectrum = spectrum, .polar = polar, .bins = 2, .frames = 3, .noise_floor = 0.01F});
    launch.recorder.finish().run();
    std::vector<Estimate> expected;
    for (const double value :
         {2.0, 5.0, 1e-3, 2.0, 5.0, 1.0, pi, std::atan2(4, 3), 0.0, -pi, std::atan2(-4, -3), pi / 2})
      expected.push_back({value, 2e-6});
    EXPECT_TRUE(matches(polar, expected));
  });
}

TEST_P(Vocoder, OverlapsAndAddsFrames) {
  constexpr size_t kSize = 8;
  constexpr size_t kBins = 5;
  constexpr size_t kFrames = 70;
  for_each_kernel("synthesize_frames", [&](const Launch& launch) {
    const Tensor x = random(launch.dtype, 2 * kBins * kFrames, 1);
    const Tensor basis = random("f32", 2 * kBins * kSize, 2);
    const std::vector<float> envelope{0, 1, 2, 3, 4, 3, 2, 1};
    const Tensor signal = blank("f32", (kFrames - 1) * 2);
    synthesize_frames(launch, {.x = x,
                               .basis = basis.floats(),
                               .envelope = upload(envelope),
                               .signal = signal.floats(),
                               .frames = kFrames,
                               .size = kSize,
                               .hop = 2});
    launch.recorder.finish().run();
    std::vector<double> sums((2 * kFrames) + kSize);
    for (size_t i = 0; i < kBins * kFrames; ++i) {
      const double phase = std::sin(x[(kBins * kFrames) + i]);
      for (size_t tap = 0; tap < kSize; ++tap) {
        const size_t wave = (i / kFrames * kSize) + tap;
        sums[(2 * (i % kFrames)) + tap] +=
            std::exp(x[i]) * ((std::cos(phase) * basis[wave]) + (std::sin(phase) * basis[(kBins * kSize) + wave]));
      }
    }
    std::vector<Estimate> expected;
    for (size_t at = kSize / 2; expected.size() < signal.numbers().size(); ++at)
      expected.push_back({4 * sums[at] / (at < kSize ? envelope[at] : 1), 1e-4});
    EXPECT_TRUE(matches(signal, expected));
  });
}

}  // namespace
}  // namespace spate::kernels
