#pragma once

#include <array>
#include <optional>
#include <vector>

#include "spate/hub/layers/lstm.hpp"
#include "spate/hub/layers/weight_space.hpp"
#include "spate/kernels/convolution/convolution.hpp"

namespace spate::hub {
class OnnxFile;
}  // namespace spate::hub

namespace spate::hub::kokoro {

inline constexpr uint32_t kMostTokens = 512;
inline constexpr uint32_t kHalfStyle = 128;  ///< A style is the decoder's half, and then the predictor's.
inline constexpr uint32_t kWidth = 512;
inline constexpr uint32_t kUnits = kWidth / 2;
inline constexpr uint32_t kAlbertEmbedding = 128;
inline constexpr uint32_t kAlbertWidth = 768;
inline constexpr uint32_t kAlbertInner = 2048;
inline constexpr uint32_t kTextTaps = 5;
inline constexpr uint32_t kDurationBins = 50;
inline constexpr uint32_t kDecoderWidth = 1024;
inline constexpr uint32_t kReminderWidth = 64;  ///< Of the text, as each block of the decoder gets it again.
inline constexpr uint32_t kCurves = 2;          ///< Pitch and energy, which have two steps to a frame.
inline constexpr uint32_t kHarmonics = 9;
inline constexpr uint32_t kWindow = 20;
inline constexpr uint32_t kHop = 5;
inline constexpr uint32_t kBins = (kWindow / 2) + 1;
inline constexpr uint32_t kLastWidth = 128;

struct Dense {
  Buffer weights;  ///< [outputs, inputs]
  Buffer bias;
  uint32_t inputs = 0;
  uint32_t outputs = 0;
};

struct LayerNorm {
  Buffer gain;
  Buffer bias;
};

struct Convolution {
  Buffer weights;
  Buffer bias;
  kernels::ConvolutionShape shape;  ///< All but the input's size.
};

/// What each layer takes from the style is a linear function of it, so one product serves them all. These are the
/// numbers of its result that belong to one layer.
struct Styled {
  uint32_t first = 0;
  uint32_t count = 0;
};

struct AdaptiveNorm {
  Styled gain;  ///< Its distance from 1.
  Styled bias;
  Buffer snake_alpha;  ///< Or none.
};

/// The file joins the style to each step's input. That adds the same to every step, so here it is part of the bias.
struct StyledLstm {
  LstmWeights weights;
  Styled bias;
};

/// Its twelve layers share one set of weights.
struct Albert {
  BufferOf<float> words;
  Buffer positions;  ///< With the one token type added.
  LayerNorm embedding_norm;
  Dense widen, query_key_value, attended, expand, contract, narrow;
  LayerNorm attention_norm, output_norm;
};

struct TextEncoder {
  BufferOf<float> words;
  std::array<Dense, 3> convolutions;  ///< Over unfolded frames.
  std::array<LayerNorm, 3> norms;
  StyledLstm lstm;
};

struct DurationPredictor {
  std::array<StyledLstm, 3> lstms;
  std::array<AdaptiveNorm, 3> norms;
  StyledLstm last_lstm;
  Dense logits;
};

struct ResidualBlock {
  std::array<AdaptiveNorm, 2> norms;
  std::array<Convolution, 2> convolutions;
  std::optional<Convolution> doubling;  ///< Of the steps.
  std::optional<Convolution> shortcut;
};

struct CurvePredictor {
  std::array<ResidualBlock, 3> blocks;
  Convolution projection;
};

struct Decoder {
  std::array<Convolution, kCurves> halvings;  ///< In f32.
  Convolution reminder;
  ResidualBlock first;
  std::array<ResidualBlock, 4> blocks;
};

struct SnakeLayer {
  std::array<AdaptiveNorm, 2> norms;
  std::array<Convolution, 2> convolutions;
};
using SnakeBlock = std::array<SnakeLayer, 3>;

struct VocoderStage {
  Convolution upsampling;
  Convolution from_harmonics;
  SnakeBlock on_harmonics;
  std::array<SnakeBlock, 3> blocks;  ///< Side by side; their results are averaged.
};

struct Vocoder {
  BufferOf<float> harmonic_weights, harmonic_bias, window, basis, envelope;
  std::array<VocoderStage, 2> stages;
  Convolution last;
};

struct Weights {
  /// Of the decoder, the vocoder's stages and `decoder_styles`. The rest decides durations and phases, so it is f32.
  Scalar activations = Scalar::F32;
  Albert albert;
  TextEncoder text;
  DurationPredictor durations;
  StyledLstm frame_lstm;
  std::array<CurvePredictor, kCurves> curves;
  Decoder decoder;
  Vocoder vocoder;
  Dense predictor_styles, decoder_styles;
};

/// Throws an Error that names the first thing in which the file differs from Kokoro's.
Weights load_weights(const OnnxFile& file, WeightSpace& space, Scalar activations);

}  // namespace spate::hub::kokoro
