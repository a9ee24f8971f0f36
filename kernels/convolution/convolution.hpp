#pragma once

#include <cstdint>

#include "spate/kernels/common/activation.hpp"
#include "spate/runtime/registry/registry.hpp"

namespace spate::kernels {

/// One spatial axis of a convolution. The default one changes nothing, so a 1-D convolution gives only its width.
struct ConvolutionAxis {
  uint32_t size = 1;  ///< Of the input.
  uint32_t taps = 1;
  uint32_t stride = 1;
  uint32_t dilation = 1;
  /// Zeros round the input; in a transposed convolution, what is cut from the output.
  uint32_t pad_before = 0;
  uint32_t pad_after = 0;
  uint32_t output_padding = 0;  ///< Lengthens the output of a transposed convolution.
};

struct ConvolutionShape {
  uint32_t batch = 1;
  uint32_t in_channels = 1;
  uint32_t out_channels = 1;
  uint32_t groups = 1;  ///< As many as `in_channels` make it depthwise.
  ConvolutionAxis height;
  ConvolutionAxis width;
  bool transposed = false;

  /// These throw an Error when the axis has no output.
  uint32_t out_height() const;
  uint32_t out_width() const;
};

/// The buffers have the launch's dtype and PyTorch's layouts. `y` overlaps none of the others.
struct ConvolutionArguments {
  Buffer x;  ///< [batch, in_channels, height, width]
  /// [out_channels, in_channels / groups, taps, taps]; if transposed, [in_channels, out_channels / groups, taps, taps].
  Buffer weights;
  Buffer bias;  ///< [out_channels], or none.
  Buffer y;     ///< [batch, out_channels, out_height, out_width]
  ConvolutionShape shape;
  Activation activation = Activation::None;
  float slope = 0;
};

/// y = activation(weights ⋆ x + bias), summed in f32.
void convolve(const Launch& launch, const ConvolutionArguments& arguments);

/// The same bits on every device: to the bias it adds each rounded product in the order of the weights, leaving out
/// those of a zero weight or of padding. It is for f32, with no activation, and not transposed.
void convolve_exactly(const Launch& launch, const ConvolutionArguments& arguments);

}  // namespace spate::kernels
