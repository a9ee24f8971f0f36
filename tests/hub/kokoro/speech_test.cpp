#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <numbers>

#include <fmt/format.h>

#include "../formats/oracle.hpp"
#include "reference.hpp"
#include "spate/kernels/package.hpp"
#include "spate/kernels/spectral/spectral.hpp"
#include "spate/runtime/core/memory_account.hpp"

namespace spate::hub {
namespace {

using test::Reference;
using test::Utterance;
using testing::HasSubstr;

constexpr uint32_t kMelWindow = 1024;
constexpr uint32_t kMelBands = 80;
/// Less than ONNX Runtime differs from itself on the short utterance, when its STFT is made exact.
constexpr double kAgreeingDecibels = 1;

class KokoroSpeech : public test::KokoroTest {
 protected:
  static std::filesystem::path file() { return Reference::of(test::short_utterance()).model(); }

  static Speech say(Kokoro& model, const Utterance& utterance) {
    return model.speak(utterance.phonemes, Reference::of(utterance).style(), utterance.speed);
  }

  /// [bins, frames, 2]
  static std::vector<float> spectrum(const std::vector<float>& samples) {
    std::vector<float> hann(kMelWindow);
    for (size_t i = 0; i < hann.size(); ++i)
      hann[i] = static_cast<float>(std::pow(std::sin(std::numbers::pi * static_cast<double>(i) / kMelWindow), 2));
    const kernels::Framing framing{.size = kMelWindow, .hop = kMelWindow / 4, .window = upload(hann)};
    const auto count = static_cast<uint32_t>(samples.size());
    const auto result = device().allocate<float>(uint64_t{2} * framing.bins() * framing.frames_in(count));
    Recorder recorder(device());
    kernels::stft({.recorder = recorder, .registry = registry(), .dtype = "f32"},
                  {.signal = upload(samples), .spectrum = result, .samples = count, .framing = framing});
    recorder.finish().run();
    return device().download(result);
  }

  /// The power in triangular bands of equal width in mels: [bands, frames].
  static std::vector<double> mel_powers(const std::vector<float>& samples) {
    constexpr size_t kBins = (kMelWindow / 2) + 1;
    const auto mels = [](size_t bin) {
      return std::log1p(static_cast<double>(bin) * kSpeakingRate / kMelWindow / 700);
    };
    const std::vector<float> points = spectrum(samples);
    const size_t frames = points.size() / 2 / kBins;
    std::vector<double> powers(kMelBands * frames);
    for (size_t band = 0; band < kMelBands; ++band) {
      for (size_t bin = 0; bin < kBins; ++bin) {
        const double share =
            1 - std::abs((mels(bin) / mels(kBins - 1) * (kMelBands + 1)) - static_cast<double>(band + 1));
        for (size_t frame = 0; share > 0 && frame < frames; ++frame) {
          const size_t at = 2 * ((bin * frames) + frame);
          powers[(band * frames) + frame] += share * (std::pow(points[at], 2) + std::pow(points[at + 1], 2));
        }
      }
    }
    return powers;
  }

  /// The mean difference of the log-mel spectra, over the cells in which either is within 60 dB of the loudest.
  static double decibels_apart(const std::vector<float>& actual, const std::vector<float>& expected) {
    if (actual.size() != expected.size()) return INFINITY;
    const std::vector<double> ours = mel_powers(actual);
    const std::vector<double> theirs = mel_powers(expected);
    const double floor = 1e-6 * std::ranges::max(theirs);
    double sum = 0;
    double cells = 0;
    for (size_t i = 0; i < ours.size(); ++i) {
      if (ours[i] < floor && theirs[i] < floor) continue;
      sum += std::abs(10 * std::log10(std::max(ours[i], floor) / std::max(theirs[i], floor)));
      ++cells;
    }
    std::cout << fmt::format("{} samples: the log-mel spectra are {:.2f} dB apart\n", actual.size(), sum / cells);
    return sum / cells;
  }

  static void expect_agreement(Kokoro& model, const Utterance& utterance) {
    const Speech speech = say(model, utterance);
    EXPECT_EQ(speech.durations, Reference::of(utterance).durations());
    EXPECT_LT(decibels_apart(speech.samples, Reference::of(utterance)["samples"]), kAgreeingDecibels);
  }
};
SPATE_ON_EVERY_BACKEND(KokoroSpeech);

TEST_P(KokoroSpeech, AgreesWithOnnxRuntimeAndRefusesBadRequests) {
  const MemoryAccount account;
  const Charge charge(account);
  Kokoro model(file(), {.device = &device()}, registry());
  const uint64_t weights = account.held();
  expect_agreement(model, test::short_utterance());
  EXPECT_GT(account.held(), weights);
  model.release_workspace();
  EXPECT_EQ(account.held(), weights);

  std::array<float, kStyleSize> style{};
  const auto refusal = [&](const std::vector<uint32_t>& phonemes, float speed) {
    return test::error_of([&] { model.speak(phonemes, style, speed); });
  };
  EXPECT_THAT(refusal({}, 1), HasSubstr("from 1 to 510 phonemes at once, not 0"));
  EXPECT_THAT(refusal(std::vector(511, 50U), 1), HasSubstr("not 511"));
  EXPECT_THAT(refusal({50, 178}, 1), HasSubstr("no phoneme 178"));
  EXPECT_THAT(refusal({50}, 0), HasSubstr("the speed is 0"));
  EXPECT_THAT(refusal({50}, NAN), HasSubstr("the speed is nan"));
  style.back() = NAN;
  EXPECT_THAT(refusal({50}, 1), HasSubstr("the voice holds a NaN"));
}

TEST_P(KokoroSpeech, AgreesOnOtherTextsVoicesAndSpeeds) {
  if (!has_time()) GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
  for (const Scalar activations : {Scalar::F32, Scalar::F16}) {
    if (activations == Scalar::F16 && !device().info().features.has(Feature::F16)) continue;
    Kokoro model(file(), {.device = &device()}, registry(), {.activations = activations});
    const Speech first = say(model, test::shortest_utterance());
    EXPECT_EQ(first.durations, Reference::of(test::shortest_utterance()).durations());
    for (const Utterance& utterance : test::long_utterances()) expect_agreement(model, utterance);
    EXPECT_EQ(say(model, test::shortest_utterance()).samples, first.samples) << "an earlier text leaves no trace";
  }
}

TEST_P(KokoroSpeech, VoicesLongSpeechInPiecesWithinItsNeed) {
  if (!has_time()) GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
  const Utterance utterance = test::long_utterances().front();
  const KokoroOptions options{.most_frames = 150};
  device().trim();
  const MemoryStats before = device().memory();
  Kokoro model(file(), {.device = &device()}, registry(), options);
  const Speech speech = say(model, utterance);
  const MemoryStats after = device().memory();
  EXPECT_LE(after.used + after.idle - before.used, Kokoro::need(file(), device().info(), options));
  EXPECT_EQ(speech.durations, Reference::of(utterance).durations());
  EXPECT_GT(speech.samples.size(), options.most_frames * kFrameSamples);

  // Each piece has a pitch and a loudness of its own, but it must be nearer to its words than to their neighbours.
  std::vector<float> whole = Reference::of(utterance)["samples"];
  const double apart = decibels_apart(speech.samples, whole);
  std::ranges::rotate(whole, whole.begin() + (ptrdiff_t{4} * kFrameSamples));
  EXPECT_LT(apart, decibels_apart(speech.samples, whole) / 2);
}

TEST_P(KokoroSpeech, RefusesDamagedWeights) {
  if (!has_time()) GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
  const test::ScratchFolder folder;
  const std::filesystem::path copy = folder.write("model.onnx", read_file(file()));
  std::fstream(copy, std::ios::in | std::ios::out | std::ios::binary).seekp(200'000'000) << std::string(8, '\xFF');
  EXPECT_THAT(test::error_of([&] { const Kokoro model(copy, {.device = &device()}, registry()); }),
              HasSubstr("holds a NaN or an infinity"));
}

TEST_P(KokoroSpeech, MeetsNoNewKernelAfterWarmingUp) {
  if (!has_time()) GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
  const std::filesystem::path path = file();
  Registry own;
  own.add(kernels::package());
  device().trim();
  const MemoryAccount account;
  const Charge charge(account);
  Kokoro model(path, {.device = &device()}, own);
  const uint64_t weights = account.held();
  model.warm_up();
  EXPECT_EQ(account.held(), weights);

  const std::vector<std::string> warm = own.selected_ids();
  const auto style = Reference::of(test::short_utterance()).style();
  for (const uint32_t phonemes : {1, 6, 21, 77}) model.speak(std::vector(phonemes, 50U), style, 100);
  EXPECT_EQ(own.selected_ids(), warm);
}

}  // namespace
}  // namespace spate::hub
