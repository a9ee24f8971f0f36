#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "spate/hub/layers/weight_space.hpp"
#include "spate/runtime/registry/registry.hpp"

namespace spate::hub {

inline constexpr uint32_t kSpeakingRate = 24000;
inline constexpr uint32_t kMostPhonemes = 510;
inline constexpr uint32_t kStyleSize = 256;
inline constexpr uint32_t kFrameSamples = 600;
inline constexpr uint32_t kPhonemeIds = 178;
inline constexpr float kSlowestSpeech = 0.1F;

struct Speech {
  std::vector<float> samples;
  /// In frames: of the pause before, of each phoneme, and of the pause after.
  std::vector<uint32_t> durations;
};

struct KokoroOptions {
  /// Of the decoder and the vocoder: f32 or f16. By default it is f16 on a GPU's matrix units, and f32 elsewhere.
  std::optional<Scalar> activations;
  /// The most frames that are voiced at once, from 8 to 2,000. The workspace grows with them.
  uint32_t most_frames = 1600;
};

/// Kokoro's network on a device, from the weights of its ONNX file. It serves one thread at a time.
class Kokoro {
 public:
  /// The most device memory that it takes, weights included. Throws an Error when the file isn't Kokoro's.
  static uint64_t need(const std::filesystem::path& file, const DeviceInfo& device, const KokoroOptions& options = {});

  /// It allocates only the weights. The registry must outlive it.
  Kokoro(const std::filesystem::path& file, const Destination& destination, const Registry& registry,
         const KokoroOptions& options = {});
  ~Kokoro();

  /// `phonemes` are 1 to kMostPhonemes ids, without the 0 at each end. `style` is a voice's row for that many.
  /// `speed` is finite, and kSlowestSpeech or more; however high it is, each phoneme lasts a frame.
  ///
  /// Speech of over `most_frames` (40 s) is voiced in pieces, cut at pauses. Its durations stay the same, but each
  /// piece is normalised alone, so its sound departs from that of the whole. Only the result's size grows with the
  /// length.
  Speech speak(std::span<const uint32_t> phonemes, std::span<const float, kStyleSize> style, float speed);
  /// The library picks kernels by shape, and compiles each on first use. This compiles those of every length, so that
  /// no later text waits for one. It takes the whole workspace for a while, runs nothing, and then releases it.
  void warm_up();
  /// Frees all but the weights. The next `speak` takes what it needs.
  void release_workspace();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spate::hub
