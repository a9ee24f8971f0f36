#pragma once

#include <array>
#include <optional>
#include <span>

#include "spate/hub/models/kokoro/kokoro.hpp"
#include "spate/hub/models/kokoro/memory.hpp"
#include "spate/hub/models/kokoro/pieces.hpp"

// The network, stage by stage. Each records its work, and gives the place in the memory where its result will be.
namespace spate::hub::kokoro {

inline constexpr float kBlockSlope = 0.2F;
inline constexpr float kVocoderSlope = 0.1F;

/// The stages that have a step for each token, in f32.
class TokenStages {
 public:
  /// Uploads the request, and works out what the layers of all stages take from the style.
  TokenStages(Submitter& work, const Weights& weights, TokenMemory& memory, std::span<const uint32_t> tokens,
              std::span<const float, kStyleSize> style);

  /// ALBERT's view of each token: [tokens, kWidth].
  BufferOf<float> context();
  /// From the context to what durations and curves are predicted from: [tokens, kWidth].
  BufferOf<float> prosody(const BufferOf<float>& context);
  BufferOf<uint32_t> durations(const BufferOf<float>& prosody, float speed);
  /// What is to be said: [tokens, kWidth].
  BufferOf<float> text();

 private:
  void dense(const Dense& layer, const Buffer& x, const Buffer& y, kernels::Activation activation = {},
             const Buffer& residual = {});
  void albert_layer();
  Buffer styled(Styled part) const;

  Submitter& work_;
  const Weights& weights_;
  TokenMemory& memory_;
  uint32_t tokens_;
  BufferOf<uint32_t> ids_;
};

using Curves = std::array<BufferOf<float>, kCurves>;

/// The stages that have steps for each frame. A plain `Buffer` is in the weights' `activations`.
class FrameStages {
 public:
  /// Finds the token of each frame.
  FrameStages(Submitter& work, const Weights& weights, const TokenMemory& styles, FrameMemory& memory,
              const BufferOf<uint32_t>& durations, Piece piece);

  /// Pitch and energy, each [2 * frames].
  Curves curves(const BufferOf<float>& prosody);
  /// The vocoder's input: [kWidth, 2 * frames].
  Buffer decode(const BufferOf<float>& text, const Curves& curves);
  /// The sines of the pitch: [frames * kFrameSamples].
  BufferOf<float> source(const BufferOf<float>& pitch);
  /// The source's magnitudes and phases: [2, kBins, frames * kFrameSamples / kHop + 1].
  Buffer harmonics(const BufferOf<float>& source);
  /// [frames * kFrameSamples]
  BufferOf<float> vocode(const Buffer& decoded, const Buffer& harmonics);

 private:
  /// Half of the network: its dtype, and what its layers take from the style.
  struct Side {
    Scalar dtype;
    Buffer styles;
  };
  /// [channels, steps], where the layer that takes it knows the channels.
  struct Signal {
    Buffer numbers;
    uint32_t steps = 0;
  };
  /// What becomes of a block's result on its way to `y`: activation(scale · (result + addend)).
  struct Ending {
    Buffer y;
    Buffer addend;
    float scale = 1;
    std::optional<float> slope;  ///< Of a leaky ReLU.
  };

  Signal convolve(const Side& side, const Convolution& layer, const Signal& x, const Buffer& y);
  Signal normalize(const Side& side, const AdaptiveNorm& norm, const Signal& x, const Buffer& y);
  Signal residual_block(const Side& side, const ResidualBlock& block, const Signal& x, const Buffer& y,
                        std::optional<float> slope = {});
  void snake_block(const SnakeBlock& block, const Signal& x, const Ending& ending);
  Signal vocoder_stage(const VocoderStage& stage, const Signal& x, const Signal& harmonics, float slope);
  uint32_t spectrum_steps() const { return (frames_ * (kFrameSamples / kHop)) + 1; }

  Submitter& work_;
  const Weights& weights_;
  FrameMemory& memory_;
  Side predictor_;
  Side decoder_;
  uint32_t frames_;
};

inline Buffer view_of(const Buffer& styles, Styled part, Scalar dtype) {
  return styles.view(bytes_for(part.first, bytes_of(dtype)), bytes_for(part.count, bytes_of(dtype)));
}

}  // namespace spate::hub::kokoro
