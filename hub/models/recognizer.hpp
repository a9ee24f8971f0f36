#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spate/hub/layers/weight_space.hpp"
#include "spate/hub/models/checkpoint.hpp"
#include "spate/runtime/registry/registry.hpp"

namespace spate::hub {

inline constexpr uint32_t kHearingRate = 16000;
inline constexpr uint32_t kLongestClip = 30 * kHearingRate;

/// Times are seconds from the start of the clip.
struct TimedText {
  std::string text;  ///< With its leading space, so that neighbours join as they are.
  double start = 0;
  double end = 0;
};

struct Heard {
  std::vector<TimedText> segments;
  std::vector<TimedText> words;  ///< Empty from a model that doesn't time them.
  std::string language;          ///< Such as "en"; empty from a model that doesn't tell.
  float no_speech = 0;           ///< The probability, by a model that tells.
  float log_probability = 0;     ///< The mean of the tokens'.
};

struct Listening {
  std::string language;     ///< A code such as "en"; by default that of each clip.
  std::string prompt;       ///< Text that comes before each clip.
  bool timestamps = false;  ///< Without, a model may give a clip as one segment.
};

struct RecognizerOptions {
  std::optional<Scalar> precision;  ///< As for a language model.
};

/// What is known of a model without a device. Throws an Error that names what isn't supported, or doesn't agree.
struct RecognizerFacts {
  static RecognizerFacts of(const Checkpoint& checkpoint, const DeviceInfo& device, const RecognizerOptions& options);

  uint64_t weight_bytes = 0;
  uint64_t need = 0;                   ///< The most device memory that it takes, weights included.
  std::vector<std::string> languages;  ///< The codes that can be asked for.
  bool takes_prompt = false;
  bool times_words = false;
};

/// A speech-to-text model on a device. It serves one thread at a time.
class Recognizer {
 public:
  /// Whether the checkpoint names one of the architectures.
  static bool knows(const Checkpoint& checkpoint);
  /// It allocates only the weights.
  static std::unique_ptr<Recognizer> load(const Checkpoint& checkpoint, const Destination& destination,
                                          const Registry& registry, const RecognizerOptions& options);
  virtual ~Recognizer() = default;

  /// How many clips it takes together.
  virtual uint32_t most_clips() const = 0;
  /// Each clip is 1 to kLongestClip mono samples at kHearingRate. It copies them, and forgets any unfinished work.
  virtual void begin(std::span<const std::vector<float>> clips, const Listening& listening) = 0;
  /// Does a little of the work, such as the encoder or one token. After the last, it gives each clip's result.
  virtual std::optional<std::vector<Heard>> advance() = 0;
};

}  // namespace spate::hub
