#pragma once

#include <cstdint>

#include "spate/kernels/common/activation.hpp"
#include "spate/runtime/registry/registry.hpp"

// What a speech synthesiser needs besides convolutions, norms and LSTMs. A plain `Buffer` has the launch's dtype, which
// is f32 or f16. See docs/library/vocoder.md.
namespace spate::kernels {

/// Where one axis of a result comes from.
struct GatheredAxis {
  uint32_t size = 1;
  uint32_t stride = 1;         ///< In `x`.
  BufferOf<uint32_t> indices;  ///< Or none, for 0, 1, 2 and so on. They must lead to places inside `x`.
};

struct GatherArguments {
  BufferOf<float> x;
  Buffer y;  ///< [rows, columns]
  GatheredAxis rows;
  GatheredAxis columns;
};
/// Looks rows up, repeats columns, transposes and converts.
void gather_matrix(const Launch& launch, const GatherArguments& arguments);

enum class Resampling : uint8_t {
  None,
  Doubled,    ///< Each step comes twice.
  Reflected,  ///< The second step also comes before the first.
};

struct SumArguments {
  Buffer x;  ///< Becomes [channels, steps] by `resampling`.
  Buffer addend;
  Buffer second_addend;  ///< Or none.
  Buffer y;              ///< It may be any of the others that has its size.
  uint32_t channels = 1;
  uint32_t steps = 1;
  Resampling resampling = Resampling::None;
  float scale = 1;
  Activation activation = Activation::None;
  float slope = 0;
};
/// y = activation(scale · (x + addend + second_addend))
void sum_signals(const Launch& launch, const SumArguments& arguments);

struct DurationArguments {
  BufferOf<float> logits;  ///< [tokens, bins]
  BufferOf<uint32_t> durations;
  uint32_t tokens = 1;
  uint32_t bins = 1;
  float speed = 1;
};
/// duration = max(round(Σ sigmoid(logit) / speed), 1)
void token_durations(const Launch& launch, const DurationArguments& arguments);

struct FrameTokensArguments {
  BufferOf<uint32_t> durations;
  BufferOf<uint32_t> owners;  ///< [frames]
  uint32_t tokens = 1;
  uint32_t first_frame = 0;
  uint32_t frames = 1;
};
/// The token that each frame belongs to. Frames past the end belong to the last.
void frame_tokens(const Launch& launch, const FrameTokensArguments& arguments);

struct HarmonicSourceArguments {
  BufferOf<float> pitch;    ///< [steps], in Hz.
  BufferOf<float> weights;  ///< One for each harmonic.
  BufferOf<float> bias;     ///< One number.
  BufferOf<float> signal;   ///< [steps, step_samples]
  uint32_t steps = 1;
  uint32_t step_samples = 1;
  float rate = 1;  ///< Samples a second.
  float amplitude = 1;
  float voiced_above = 0;  ///< A step with no higher a pitch has no sines.
};
/// signal = tanh(amplitude · Σ weight · sin(phase of its multiple of the pitch) + bias), with the same bits everywhere.
void harmonic_source(const Launch& launch, const HarmonicSourceArguments& arguments);

struct PolarArguments {
  BufferOf<float> spectrum;  ///< [bins, frames, 2], as `stft` gives it.
  Buffer polar;              ///< [2, bins, frames]: the magnitudes, and then the angles.
  uint32_t bins = 1;
  uint32_t frames = 1;
  float noise_floor = 0;  ///< Under this magnitude an angle would be the transform's rounding, so it is 0.
};
/// A negative real number has the angle π in the first bin, and -π in the others, as it mostly has in ONNX Runtime.
void polar_spectrum(const Launch& launch, const PolarArguments& arguments);

struct SynthesisArguments {
  Buffer x;                  ///< [2, size / 2 + 1, frames]: a bin's magnitude is exp(x[0]), and its phase sin(x[1]).
  BufferOf<float> basis;     ///< [2, size / 2 + 1, size]: the waves of the real parts, and of the imaginary ones.
  BufferOf<float> envelope;  ///< [size]: it divides the samples that the first frame covers.
  BufferOf<float> signal;    ///< [frames - 1, hop], from the middle of the first frame to that of the last.
  uint32_t frames = 2;
  uint32_t size = 1;
  uint32_t hop = 1;
};
/// The last layer of an iSTFTNet: the frames' waves, overlapped, added and multiplied by size / hop.
void synthesize_frames(const Launch& launch, const SynthesisArguments& arguments);

}  // namespace spate::kernels
