#pragma once

#include <array>
#include <vector>

#include "spate/hub/models/kokoro/weights.hpp"

namespace spate::hub::kokoro {

/// The activations that have a size for the longest text.
struct TokenMemory {
  static uint64_t bytes(const Weights& weights);
  TokenMemory(Device& device, const Weights& weights);

  Buffer request;  ///< The style, and then the ids.
  Buffer decoder_style;
  Buffer predictor_styles, decoder_styles;
  BufferOf<float> stream, narrow, wide;
  BufferOf<uint32_t> durations;
  std::vector<BidirectionalLstm> prosody_lstms;
  BidirectionalLstm duration_lstm, text_lstm;
};

/// The activations that grow with the speech.
struct FrameMemory {
  static uint64_t bytes(const Weights& weights, uint32_t frames);
  FrameMemory(Device& device, const Weights& weights, uint32_t frames);

  uint32_t capacity;
  BufferOf<uint32_t> owners;
  std::array<BufferOf<float>, kCurves> curves;
  Buffer harmonics;
  /// Each holds a signal of the vocoder's last stage, which is the largest. The layers before it use them too.
  Buffer trunk, result, branch, first_spare, second_spare;
  BidirectionalLstm lstm;
};

/// The most that the library's operations take for themselves during an utterance.
uint64_t scratch_bytes(const DeviceInfo& device, uint32_t frames);

}  // namespace spate::hub::kokoro
