#include <set>

#include <fmt/format.h>

#include "listening.hpp"
#include "spate/hub/models/listener.hpp"
#include "spate/hub/models/parakeet/network.hpp"
#include "spate/runtime/core/matrix_units.hpp"
#include "spate/runtime/registry/steering.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::hub::parakeet {
namespace {

using test::Reference;

class Parakeets : public test::ListeningTest {
 protected:
  /// The reference had each clip by itself.
  static void expect_numbers(std::string_view name, Scalar precision, const std::vector<int>& batch,
                             const Registry& registry = test::library()) {
    const Reference reference(name);
    const Checkpoint checkpoint(reference.folder());
    const Config config(checkpoint);
    const auto weights = hearing::load_weights<Weights>(checkpoint, {.device = &device()}, precision, config);
    Network network(device(), registry, config, weights, precision, std::bit_ceil(batch.size()));
    const auto clips = reference.clips(batch);
    network.take(clips);
    const auto paths = network.run();
    const size_t rows = network.bucket_for(clips).rows;
    const size_t stride = config.logits_stride();
    for (size_t i = 0; i < batch.size(); ++i) {
      SCOPED_TRACE(testing::Message() << name << " in " << name_of(precision) << ", clip " << batch[i]);
      const std::vector<float> expected = reference.numbers(fmt::format("features{}", batch[i]));
      const auto features = test::download(device(), network.memory().mel.features(), precision,
                                           i * rows * config.reduction * config.features.mels, expected.size());
      const double features_error = test::relative_l2(features, expected);
      EXPECT_LT(features_error, test::tolerance_of(precision));

      std::vector<float> logits;
      for (size_t row = 0; row < paths[i].size(); ++row) {
        logits.append_range(test::download(device(), network.memory().logits, precision, ((i * rows) + row) * stride,
                                           config.vocabulary));
      }
      const double error = test::relative_l2(logits, reference.numbers(fmt::format("logits{}", batch[i])));
      EXPECT_LT(error, test::tolerance_of(precision));
      test::note_errors(name, precision, features_error, error);
    }
  }
};
SPATE_ON_EVERY_BACKEND(Parakeets);

TEST_P(Parakeets, MatchTransformersInABatchOfDifferentLengths) {
  if (interprets()) {
    expect_numbers("parakeet", Scalar::F32, {2}, test::library_with({"add_layer_norm/generic/"}));
    return;
  }
  for (const Scalar precision : precisions()) expect_numbers("parakeet", precision, {1, 0, 2});
  if (is_thorough()) expect_numbers("parakeet_bare", Scalar::F32, {test::runs_long_tests() ? 3 : 0, 1});
}

TEST_P(Parakeets, MatchTransformersOnSpeech) {
  if (!is_thorough()) GTEST_SKIP() << "on WebGPU it needs SPATE_LONG_TESTS; it is never interpreted";
  if (!test::shared_path("data/jfk.wav")) GTEST_SKIP() << "the shared folder has no data/jfk.wav";
  expect_numbers("parakeet", Scalar::F32, {4});
}

TEST_P(Parakeets, MatchWithTheKernelsForGpus) {
  if (interprets() || !test::runs_long_tests()) GTEST_SKIP() << "it needs SPATE_LONG_TESTS, and is never interpreted";
  expect_numbers("parakeet_bare", Scalar::F32, {0, 1},
                 test::library_with({"relative_attention/blocks/", "distance_scores/tiles/"}));
  for (const MatrixUnits level : matrix_levels(device())) {
    const MatrixUnitsInUse in_use(device(), level);
    const Registry registry = test::library_with({"relative_attention/tiles/", "distance_scores/tiles/"});
    for (const char* name : {"parakeet", "parakeet_bare"}) expect_numbers(name, precisions().back(), {0, 1}, registry);
  }
}

TEST_P(Parakeets, TranscribeAsTransformersDoes) {
  if (!is_thorough()) GTEST_SKIP() << "on WebGPU it needs SPATE_LONG_TESTS; it is never interpreted";
  const Reference reference("parakeet");
  const auto recognizer = load(reference.folder());
  // The longer batch leaves its numbers where the shorter has padding.
  for (const std::vector<int>& batch : {std::vector{3}, std::vector{2, 0, 1}}) {
    const std::vector<Heard> heard = test::listen(*recognizer, reference.clips(batch), {.timestamps = true});
    for (size_t i = 0; i < batch.size(); ++i) {
      const auto trimmed = [](std::string text) {
        text.erase(text.find_last_not_of(' ') + 1);
        return text.erase(0, text.find_first_not_of(' '));
      };
      EXPECT_EQ(trimmed(test::text_of(heard[i].segments)), trimmed(reference.expected()["texts"][batch[i]]));
      EXPECT_EQ(test::text_of(heard[i].words), test::text_of(heard[i].segments));
    }
  }
}

TEST_P(Parakeets, TakeClipsOfLessThanTwoFramesAndSilence) {
  if (interprets()) GTEST_SKIP() << "a batch is too much for the interpreter";
  const Reference reference("parakeet");
  const auto recognizer = load(reference.folder());
  const std::vector<float> sound = reference.clips({1})[0];
  const auto heard = test::listen(*recognizer, {{0.5F}, sound, std::vector(200, 0.5F), std::vector(16000, 0.0F)});
  EXPECT_THAT(heard[0].segments, testing::IsEmpty());
  EXPECT_EQ(test::text_of(heard[1].segments), test::text_of(test::listen(*recognizer, {sound})[0].segments));
}

TEST_P(Parakeets, NeedNoNewKernelForANewLength) {
  if (backend() != Backend::Vulkan) GTEST_SKIP() << "the choices are the same on every back end";
  const Reference reference("parakeet");
  std::set<std::string> chosen;
  // As with a GPU's tiles, a product's kernel here changes with its size.
  const Registry registry = test::library().steered({.choose = [&](const Decision& decision) {
    if (decision.recorded)
      chosen.insert(decision.options[decision.own] + (decision.subject.contains("matmul") ? decision.shape : ""));
    return decision.own;
  }});
  const auto recognizer = Recognizer::load(Checkpoint(reference.folder()), {.device = &device()}, registry, {});
  test::listen(*recognizer, reference.clips({2}));
  const std::set<std::string> first = chosen;
  test::listen(*recognizer, reference.clips({0}));
  test::listen(*recognizer, reference.clips({0, 1, 2}));
  EXPECT_EQ(chosen, first);
}

}  // namespace
}  // namespace spate::hub::parakeet
