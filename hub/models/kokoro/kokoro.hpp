#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "spate/hub/layers/weight_space.hpp"
#include "spate/runtime/registry/registry.hpp"

namespace spate::hub {

inline constexpr uint32_t kSpeakingRate = 24000;
inline constexpr uint32_t kMostPhonemes = 510;
inline constexpr uint32_t kStyleSize = 256;
inline constexpr uint32_t kFrameSamples = 600;

struct Speech {
  std::vector<float> samples;
  /// In frames: of the pause before, of each phoneme, and of the pause after.
  std::vector<uint32_t> durations;
};

/// Kokoro's network on a device, from the weights of its ONNX file. It serves one thread at a time.
class Kokoro {
 public:
  /// The most device memory that it takes, weights included. Throws an Error when the file isn't Kokoro's.
  static uint64_t need(const std::filesystem::path& file, const DeviceInfo& device);

  /// It allocates only the weights.
  Kokoro(const std::filesystem::path& file, const Destination& destination, const Registry& registry);
  ~Kokoro();

  /// `phonemes` are 1 to kMostPhonemes ids, without the 0 at each end. `style` is a voice's row for that many.
  Speech speak(std::span<const uint32_t> phonemes, std::span<const float, kStyleSize> style, float speed);
  /// Frees all but the weights. The next `speak` takes what it needs.
  void release_workspace();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spate::hub
