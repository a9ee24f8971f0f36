#pragma once

#include <cstdint>

#include "spate/kernels/common/activation.hpp"
#include "spate/runtime/registry/registry.hpp"

// Every buffer has the launch's dtype, and all sums are in f32. `x` and `y` are [rows, columns], and may be one view.
namespace spate::kernels {

struct SoftmaxArguments {
  Buffer x;
  Buffer y;
  uint32_t rows = 0;
  uint32_t columns = 0;
  float scale = 1;  ///< Above 0.
};

/// y = softmax(scale * x) along each row. A row of nothing but -infinity gives zeros.
void softmax(const Launch& launch, const SoftmaxArguments& arguments);

struct NormArguments {
  Buffer x;
  Buffer y;
  uint32_t rows = 0;
  uint32_t columns = 0;
  Buffer gain;  ///< Or none.
  Buffer bias;  ///< Or none.
  /// Added to each number of `gain`: 1 for the models that store a gain as its distance from 1.
  float gain_offset = 0;
  float epsilon = 1e-5F;
  Activation activation = Activation::None;
  float slope = 0;
  Buffer snake_alpha;  ///< With it, Snake comes last: y + sin²(alpha * y) / alpha.
};

/// y = activation((x - mean) / sqrt(variance + epsilon) * gain + bias), with a gain, bias and alpha for each column.
void layer_norm(const Launch& launch, const NormArguments& arguments);

/// The same about a mean of 0.
void rms_norm(const Launch& launch, const NormArguments& arguments);

/// The same as `layer_norm` on [instances, channels, steps], so a row is a channel of an instance. There is a gain and
/// a bias for each row, which is what makes it adaptive, and an alpha for each channel.
void instance_norm(const Launch& launch, const NormArguments& arguments, uint32_t channels);

}  // namespace spate::kernels
