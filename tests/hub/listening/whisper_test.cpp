#include "listening.hpp"
#include "spate/hub/models/listener.hpp"
#include "spate/hub/models/whisper/network.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::hub::whisper {
namespace {

using test::Reference;

const std::vector<std::string> kForGpus{"token_attention/wide/", "whisper_token/wide/", "add_layer_norm/generic/"};

/// A network with all that it refers to.
struct Rig {
  Rig(const Reference& reference, Device& device, const Registry& registry, Scalar precision, uint64_t view_bytes)
      : checkpoint(reference.folder()),
        config(checkpoint),
        weights(hearing::load_weights<Weights>(checkpoint, {.device = &device}, precision, config, view_bytes)),
        network(device, registry, config, weights, precision, 2) {}

  Checkpoint checkpoint;
  Config config;
  Weights weights;
  Network network;
};

class Whispers : public test::ListeningTest {
 protected:
  /// Of two clips, after a prompt of two spans. The vocabulary is in several pieces.
  static void expect_numbers(std::string_view name, Scalar precision, const Registry& registry) {
    SCOPED_TRACE(testing::Message() << name << " in " << name_of(precision));
    constexpr uint32_t kPrompt = kPromptSpan + 2;
    const Reference reference(name);
    Rig rig(reference, device(), registry, precision, 100'000);
    ASSERT_GT(rig.weights.head.size(), 1U);
    const Memory& memory = rig.network.memory();
    std::vector<float> features;
    for (const int slot : {0, 1}) {
      rig.network.encode(slot, reference.clips({slot})[0], 0);
      features.append_range(
          test::download(device(), memory.mel.features(), precision, 0, size_t{kFrames} * rig.config.features.mels));
    }
    const double features_error = test::relative_l2(features, reference.numbers("features"));
    EXPECT_LT(features_error, test::tolerance_of(precision));

    const auto tokens = reference.expected()["tokens"].get<std::vector<std::vector<Token>>>();
    const std::vector<float> all = reference.numbers("logits");
    const size_t vocabulary = rig.config.vocabulary;
    rig.network.open({.tokens = tokens, .start = kPrompt});
    for (uint32_t position = 0; position < kPrompt; position += kPromptSpan) rig.network.absorb(position);
    double worst = 0;
    for (uint32_t position = kPrompt; position < tokens[0].size(); ++position) {
      rig.network.step(position);
      for (const size_t slot : {0, 1}) {
        const auto logits =
            test::download(device(), memory.logits, precision, slot * rig.config.logits_stride(), vocabulary);
        const auto expected = std::span(all).subspan(((slot * tokens[0].size()) + position) * vocabulary, vocabulary);
        worst = std::max(worst, test::relative_l2(logits, expected));
      }
    }
    EXPECT_LT(worst, test::tolerance_of(precision));
    test::note_errors(name, precision, features_error, worst);
  }

  static void expect_heard(const Heard& heard, const nlohmann::json& expected, double seconds, double tolerance) {
    EXPECT_EQ(heard.language, expected["language"].get<std::string>());
    EXPECT_NEAR(std::log(heard.no_speech), std::log(expected["no_speech"].get<double>()), tolerance);
    if (expected.contains("log_probability")) {
      EXPECT_NEAR(heard.log_probability, expected["log_probability"].get<double>(), tolerance);
    }
    const nlohmann::json& segments = expected["segments"];
    ASSERT_EQ(heard.segments.size(), segments.size()) << test::text_of(heard.segments) << "\n" << segments;
    for (size_t i = 0; i < segments.size(); ++i) {
      EXPECT_EQ(heard.segments[i].text, segments[i][0].get<std::string>());
      EXPECT_NEAR(heard.segments[i].start, std::min(segments[i][1].get<double>(), seconds), 1e-3);
      EXPECT_NEAR(heard.segments[i].end, std::min(segments[i][2].get<double>(), seconds), 1e-3);
    }
  }

  static void expect_cases(const Reference& reference, const std::filesystem::path& folder, Scalar precision) {
    const auto recognizer = load(folder, precision);
    for (const nlohmann::json& one : reference.expected()["cases"]) {
      SCOPED_TRACE(testing::Message() << folder.filename() << " in " << name_of(precision) << ": " << one);
      const auto clips = reference.clips(one["clips"]);
      const std::vector<Heard> heard = test::listen(*recognizer, clips,
                                                    {.language = one.value("language", ""),
                                                     .prompt = one.value("prompt", ""),
                                                     .timestamps = one.value("timestamps", false)});
      ASSERT_EQ(heard.size(), clips.size());
      for (size_t i = 0; i < clips.size(); ++i) {
        // Logits are about 10, so this is their relative tolerance.
        expect_heard(heard[i], one["heard"][i], static_cast<double>(clips[i].size()) / kHearingRate,
                     10 * test::tolerance_of(precision));
      }
    }
  }
};
SPATE_ON_EVERY_BACKEND(Whispers);

TEST_P(Whispers, MatchTransformersInFeaturesAndLogits) {
  if (interprets()) GTEST_SKIP() << "the encoder's 1,500 rows are too many for the interpreter";
  for (const Scalar precision : precisions()) expect_numbers("whisper", precision, test::library());
  if (is_thorough()) expect_numbers("whisper_en", Scalar::F32, test::library_with(kForGpus));
  if (test::runs_long_tests()) expect_numbers("whisper_en", precisions().back(), test::library_with(kForGpus));
}

TEST_P(Whispers, DecodeAsTransformersDoes) {
  if (!is_thorough()) GTEST_SKIP() << "on WebGPU it needs SPATE_LONG_TESTS; it is never interpreted";
  for (const char* name : {"whisper", "whisper_en"}) {
    const Reference reference(name);
    expect_cases(reference, reference.folder(), Scalar::F32);
  }
}

TEST_P(Whispers, TranscribeSpeechAsTransformersDoes) {
  if (!is_thorough()) GTEST_SKIP() << "on WebGPU it needs SPATE_LONG_TESTS; it is never interpreted";
  if (!test::shared_path("data/jfk.wav")) GTEST_SKIP() << "the shared folder has no data/jfk.wav";
  const Reference reference("whisper_tiny");
  if (reference.expected().contains("absent")) GTEST_SKIP() << reference.expected()["absent"];
  for (const Scalar precision : precisions()) {
    if (precision == Scalar::F16 && device().info().kind == DeviceKind::Cpu && !test::runs_long_tests()) continue;
    expect_cases(reference, reference.expected()["source"].get<std::string>(), precision);
  }
}

TEST_P(Whispers, DecodeWithNoRaceOrStrayAccess) {
  if (!interprets()) GTEST_SKIP() << "only the interpreter checks accesses";
  const Reference reference("whisper");
  const Registry registry = test::library_with(kForGpus);
  Rig rig(reference, device(), registry, Scalar::F32, UINT32_MAX);
  for (const Buffer& heard : rig.network.memory().heard) device().write(heard, std::vector<std::byte>(heard.bytes()));
  const SpecialTokens& special = rig.config.tokens;
  rig.network.open({.tokens = {{special.start, 0}}, .detects = true, .timed = true});
  EXPECT_THAT(special.languages, testing::Contains(testing::Pair(testing::_, rig.network.step(0)[1].token)));
  EXPECT_GE(rig.network.step(1)[0].token, special.first_time());
}

}  // namespace
}  // namespace spate::hub::whisper
