#pragma once

#include <cstdint>

#include "spate/kernels/common/activation.hpp"
#include "spate/kernels/spectral/spectral.hpp"

// The operations of the speech-to-text models that the rest of the library lacks. A plain Buffer has the launch's
// dtype, which is f32 or f16. Widths are multiples of 4. See docs/recognizers.md.
namespace spate::kernels {

/// Kernels read this layout: see clips.splash.
struct Clip {
  uint32_t first_sample = 0;
  uint32_t samples = 0;
  uint32_t frames = 0;       ///< Of features. Those after them are padding.
  uint32_t first_frame = 0;  ///< The features start with this one.
};

/// Clips that are padded to one length.
struct PaddedClips {
  BufferOf<Clip> clips;
  uint32_t rows = 0;       ///< Of each.
  uint32_t reduction = 1;  ///< How many frames of features a row stands for.

  uint32_t count() const { return static_cast<uint32_t>(clips.size()); }
};

enum class MelScaling : uint8_t {
  ByPeak,    ///< Whisper's: (log10 + 4) / 4, and no lower than 80 dB under the clip's peak.
  Standard,  ///< NeMo's: each filter's logarithms have a mean of 0 and a deviation of 1 over the clip.
};

struct MelFilters {
  Framing framing;           ///< Centred, and of an even size.
  BufferOf<float> weights;   ///< [mels, bins]
  BufferOf<uint32_t> bands;  ///< [mels, 2]: the first and the end of each filter's bins that aren't 0.
  uint32_t mels = 0;
  float emphasis = 0;  ///< This share of each sample is taken from the next.
  MelScaling scaling = MelScaling::ByPeak;
};

struct MelArguments {
  BufferOf<float> samples;
  PaddedClips frames;
  MelFilters filters;
  BufferOf<float> signal;      ///< Scratch: [clips, rows * hop]
  BufferOf<float> spectrum;    ///< Scratch: [clips, bins, rows + 1, 2]
  BufferOf<float> levels;      ///< Scratch: [clips, mels, rows + 1]
  BufferOf<float> statistics;  ///< Scratch: [clips, mels, 3]
  Buffer features;             ///< [clips, rows, mels]
};
/// Log-mel features, computed in f32.
void mel_features(const Launch& launch, const MelArguments& arguments);

struct AddLayerNormArguments {
  BufferOf<float> sums;  ///< [splits, rows, width], as matmul_in_splits leaves them.
  uint32_t splits = 0;
  Buffer bias;  ///< Or none.
  Activation activation = Activation::None;
  float scale = 1;
  BufferOf<float> inner;  ///< A norm that then replaces x, or none.
  BufferOf<float> norm;   ///< [2, width]: the gains, then the shifts. Epsilon is 1e-5.
  BufferOf<float> x;
  Buffer y;
  uint32_t rows = 0;
  uint32_t width = 0;
};
/// x += scale · activation(sums + bias), and y = layer_norm(x).
void add_layer_norm(const Launch& launch, const AddLayerNormArguments& arguments);

struct HalveFramesArguments {
  Buffer x;        ///< [rows, bands, channels or 1]
  Buffer weights;  ///< [taps, taps, channels]
  Buffer bias;
  Buffer y;          ///< [rows / 2, bands / 2, channels]
  PaddedClips clip;  ///< Only one.
  uint32_t bands = 0;
  uint32_t channels = 0;
  uint32_t taps = 0;
  bool one_input = false;  ///< Otherwise it is depthwise.
  Activation activation = Activation::None;
};
/// A centred convolution of stride 2, which reads padding as 0.
void halve_frames(const Launch& launch, const HalveFramesArguments& arguments);

/// Zeros the padding of [clips, rows, width].
void clear_padding(const Launch& launch, const Buffer& x, const PaddedClips& frames, uint32_t width);

struct RelativeAttentionArguments {
  Buffer projected;       ///< [clips, rows, 3, heads, head_size]: queries, keys and values, finite in the padding too.
  Buffer distances;       ///< [2 * rows, heads, head_size]: row r is for a key `rows - 1 - r` before its query.
  BufferOf<float> shift;  ///< [heads, head_size], which is added to a query before it meets a distance.
  Buffer by_distance;     ///< Scratch: [clips, heads, rows, 2 * rows]
  Buffer y;               ///< [clips, rows, heads, head_size]
  PaddedClips frames;
  uint32_t heads = 0;
  uint32_t head_size = 0;
};
/// Transformer-XL's attention within each clip. No query sees padding.
void relative_attention(const Launch& launch, const RelativeAttentionArguments& arguments);

}  // namespace spate::kernels
