#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "spate/hub/formats/safetensors.hpp"
#include "spate/hub/models/kokoro/kokoro.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {

struct Utterance {
  std::vector<uint32_t> phonemes;
  std::string voice;
  float speed = 1;
};

/// "Hello", in well under a second.
Utterance short_utterance();
/// Others, in other voices and at other speeds.
std::vector<Utterance> long_utterances();
/// One phoneme in six frames. It is for the stages alone: over so few, ONNX Runtime's own spectrum moves by 5 dB when
/// its STFT is made exact.
Utterance shortest_utterance();

/// What ONNX Runtime makes of an utterance, by the names in oracle.py.
class Reference {
 public:
  /// Runs the oracle once for each utterance.
  static const Reference& of(const Utterance& utterance);
  explicit Reference(const Utterance& utterance);

  const std::filesystem::path& model() const { return model_; }
  std::span<const float, hub::kStyleSize> style() const { return std::span<const float, hub::kStyleSize>(style_); }
  std::vector<uint32_t> durations() const;
  std::vector<float> operator[](std::string_view stage) const;

 private:
  ScratchFolder folder_;
  std::filesystem::path model_;
  hub::Safetensors stages_;
  std::vector<float> style_;
};

/// The L2 norm of the difference, over that of `expected`. It is infinite for other sizes.
double relative_error(std::span<const float> actual, std::span<const float> expected);

/// Skips what lacks the oracle or the voices. The interpreter is far too slow, and CI has time for one software driver.
class KokoroTest : public BackendTest {
 protected:
  void SetUp() override;

  static bool has_time();
  static const Registry& registry();
};

}  // namespace spate::test
