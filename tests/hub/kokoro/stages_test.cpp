#include "spate/hub/models/kokoro/stages.hpp"

#include <cmath>
#include <iostream>
#include <numeric>

#include <fmt/format.h>

#include "reference.hpp"
#include "spate/hub/onnx/onnx_file.hpp"

namespace spate::hub::kokoro {
namespace {

/// The angle of a number near zero is noise, and -π is π. Neither shows in the real and imaginary parts.
std::vector<float> cartesian(const std::vector<float>& polar) {
  std::vector<float> parts;
  const size_t count = polar.size() / 2;
  for (size_t i = 0; i < count; ++i)
    parts.append_range(std::array{polar[i] * std::cos(polar[count + i]), polar[i] * std::sin(polar[count + i])});
  return parts;
}

/// Feeds each stage what ONNX Runtime's got, and compares what the two give.
class StageCheck {
 public:
  StageCheck(Device& device, const Registry& registry, const Weights& weights, const test::Utterance& utterance)
      : device_(device),
        weights_(weights),
        utterance_(utterance),
        reference_(test::Reference::of(utterance)),
        memory_(device, weights),
        work_(device, registry),
        stages_(work_, weights, memory_, padded(utterance.phonemes), reference_.style()) {}

  void check_tokens() {
    expect("context", stages_.context());
    expect("prosody", stages_.prosody(floats("context")));
    const BufferOf<uint32_t> durations = stages_.durations(floats("prosody"), utterance_.speed);
    finish();
    EXPECT_EQ(device_.download(durations), reference_.durations());
    expect("text", stages_.text());
  }

  void check_frames() {
    const std::vector<uint32_t> durations = reference_.durations();
    const uint32_t frames = std::reduce(durations.begin(), durations.end());
    FrameMemory memory(device_, weights_, frames);
    FrameStages stages(work_, weights_, memory_, memory, device_.upload(durations), {.frames = frames});
    const Scalar dtype = weights_.activations;

    const Curves curves = stages.curves(floats("prosody"));
    expect("pitch", curves[0]);
    expect("energy", curves[1]);
    expect("decoded", stages.decode(floats("text"), {floats("pitch"), floats("energy")}), dtype);
    expect("source", stages.source(floats("pitch")));
    compare("harmonics", cartesian(read(stages.harmonics(floats("source")), dtype)), cartesian(reference_["harmonics"]),
            dtype);
    const Buffer samples = stages.vocode(activations("decoded"), activations("harmonics"));
    compare("samples", read(samples, Scalar::F32), reference_["samples"], dtype);
  }

 private:
  static std::vector<uint32_t> padded(std::vector<uint32_t> phonemes) {
    phonemes.insert(phonemes.begin(), 0);
    phonemes.push_back(0);
    return phonemes;
  }

  BufferOf<float> floats(std::string_view stage) { return device_.upload(reference_[stage]); }

  Buffer activations(std::string_view stage) {
    if (weights_.activations == Scalar::F32) return floats(stage);
    std::vector<Half> halves;
    for (const float number : reference_[stage]) halves.push_back(Half::from(number));
    return device_.upload(halves);
  }

  void finish() {
    work_.submit();
    work_.wait();
  }

  std::vector<float> read(const Buffer& buffer, Scalar dtype) {
    finish();
    if (dtype == Scalar::F32) return device_.download(BufferOf<float>(buffer));
    std::vector<float> numbers;
    for (const Half half : device_.download(BufferOf<Half>(buffer))) numbers.push_back(half.value());
    return numbers;
  }

  static void compare(std::string_view stage, const std::vector<float>& actual, const std::vector<float>& expected,
                      Scalar dtype) {
    const double error = test::relative_error(actual, expected);
    std::cout << fmt::format("{} in {}: {:.1e}\n", stage, name_of(dtype), error);
    EXPECT_LT(error, dtype == Scalar::F32 ? 1e-4 : 1e-2) << stage;
  }

  void expect(std::string_view stage, const Buffer& result, Scalar dtype = Scalar::F32) {
    compare(stage, read(result, dtype), reference_[stage], dtype);
  }

  Device& device_;
  const Weights& weights_;
  test::Utterance utterance_;
  const test::Reference& reference_;
  TokenMemory memory_;
  Submitter work_;
  TokenStages stages_;
};

class KokoroStages : public test::KokoroTest {
 protected:
  static void check(Scalar activations) {
    std::vector utterances{test::short_utterance()};
    if (has_time()) {
      utterances.push_back(test::shortest_utterance());
      utterances.append_range(test::long_utterances());
    }
    WeightSpace space({.device = &device()});
    const Weights weights = load_weights(OnnxFile(test::Reference::of(utterances[0]).model()), space, activations);
    for (const test::Utterance& utterance : utterances) {
      StageCheck stages(device(), registry(), weights, utterance);
      if (activations == Scalar::F32) stages.check_tokens();
      stages.check_frames();
    }
  }
};
SPATE_ON_EVERY_BACKEND(KokoroStages);

TEST_P(KokoroStages, MatchOnnxRuntimeInF32) { check(Scalar::F32); }

TEST_P(KokoroStages, MatchOnnxRuntimeOnTheLongestText) {
  if (!has_time()) GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
  test::Utterance longest = test::long_utterances().front();
  for (size_t i = 0; longest.phonemes.size() < kMostPhonemes; ++i) longest.phonemes.push_back(longest.phonemes[i]);
  longest.speed = 2.5F;
  WeightSpace space({.device = &device()});
  const Weights weights = load_weights(OnnxFile(test::Reference::of(longest).model()), space, Scalar::F32);
  StageCheck(device(), registry(), weights, longest).check_tokens();
}

TEST_P(KokoroStages, MatchOnnxRuntimeInF16) {
  if (!has_time()) GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
  if (!device().info().features.has(Feature::F16)) GTEST_SKIP() << "the device has no f16";
  check(Scalar::F16);
}

}  // namespace
}  // namespace spate::hub::kokoro
