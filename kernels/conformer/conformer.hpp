#pragma once

#include <cstdint>

#include "spate/runtime/registry/registry.hpp"

// Operations on frames that hold their channels side by side. Every buffer has the launch's dtype, and `y` overlaps
// none of the others.
namespace spate::kernels {

enum class ChannelNorm : uint8_t {
  Layer,   ///< A layer norm over each frame's channels.
  Affine,  ///< Only the gain and the shift, into which a batch norm has been folded.
};

struct GatedDepthwiseArguments {
  Buffer x;        ///< [frames, 2 * channels]: values, then their gates.
  Buffer weights;  ///< [channels, taps]
  Buffer bias;     ///< [channels], or none.
  Buffer gain;     ///< [channels]
  Buffer shift;    ///< [channels]
  Buffer y;        ///< [frames, channels]
  uint32_t frames = 0;
  uint32_t channels = 0;
  uint32_t taps = 0;  ///< Tap number taps / 2 reads the output's own frame.
  ChannelNorm norm = ChannelNorm::Layer;
  float epsilon = 1e-5F;
};

/// What lies between the two pointwise convolutions of a Conformer block: y = silu(norm(depthwise(glu(x)) + bias)).
void gated_depthwise(const Launch& launch, const GatedDepthwiseArguments& arguments);

struct FrameWindows {
  uint32_t frames = 0;
  uint32_t taps = 0;
  uint32_t stride = 1;
  uint32_t padding = 0;  ///< Frames of zeros at each end.

  /// How many windows fit. Throws an Error when none does.
  uint32_t count() const;
};

struct UnfoldArguments {
  Buffer x;  ///< [frames, channels]
  Buffer y;  ///< [windows.count(), channels, taps]
  uint32_t channels = 0;
  FrameWindows windows;
};

/// Lays out each window as a row, which a matmul with weights [outputs, channels, taps] turns into a convolution.
void unfold_frames(const Launch& launch, const UnfoldArguments& arguments);

}  // namespace spate::kernels
