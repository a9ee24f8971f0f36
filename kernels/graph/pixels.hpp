#pragma once

#include "spate/kernels/graph/elements.hpp"

// Convolutions of pictures that are [batch][row][column][channel]. See docs/library/graph.md.
namespace spate::kernels {

struct WindowAxis {
  uint32_t size = 1;
  uint32_t out_size = 1;
  uint32_t taps = 1;
  uint32_t stride = 1;
  uint32_t dilation = 1;
  int32_t padding = 0;  ///< Before the input. Whatever else a window overhangs is zero too.
  uint32_t spread = 1;  ///< How far apart the inputs stand, with zeros between them.
};

struct PixelShape {
  uint32_t batch = 1;
  uint32_t groups = 1;
  uint32_t inputs = 1;  ///< Of a group.
  uint32_t outputs = 1;
  WindowAxis down;
  WindowAxis across;

  /// Such a one has weights of [tap][channel], and a bias of [channel].
  bool is_depthwise() const {
    return inputs == 1 && outputs == 1 && groups % 4 == 0 && down.spread == 1 && across.spread == 1;
  }
  /// Any other has [group][tap][input][padded output], and [group][padded output].
  uint32_t padded_outputs() const { return (outputs + 7) / 8 * 8; }
};

struct PixelArguments {
  Buffer x;
  Buffer weights;
  BufferOf<float> bias;
  Buffer residual;  ///< Laid out as y is, or none.
  Buffer y;         ///< It overlaps none of the others.
  PixelShape shape;
  Formula activation;
  bool residual_first = false;  ///< It is added before the activation.
};

/// y = activation(weights ⋆ x + bias) + residual, summed in f32.
void convolve_pixels(const Launch& launch, const PixelArguments& arguments);

}  // namespace spate::kernels
