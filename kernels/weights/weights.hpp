#pragma once

#include <cstdint>

#include "spate/kernels/weights/layout.hpp"
#include "spate/runtime/registry/registry.hpp"

// Operations on a model's weights. The matrix gives the launch its dtype. See docs/library/language-models.md.
namespace spate::kernels {

struct Weights {
  BufferOf<uint32_t> words;  ///< Rows as lay_out_row leaves them.
  WeightType type = WeightType::F32;
  uint32_t rows = 0;
  uint32_t columns = 0;
};

/// y[token] = the row `ids[token]`, with its padding. An id past the end takes the last row.
void embed(Launch launch, const Weights& table, const BufferOf<uint32_t>& ids, uint32_t tokens,
           const BufferOf<float>& y);

/// y = the matrix, with its padding, in f16 or f32.
void expand(Launch launch, const Weights& weights, Scalar scalar, const Buffer& y);

struct MatvecOperands {
  BufferOf<float> x;  ///< [tokens][padded columns]
  BufferOf<float> y;  ///< [tokens][y_stride]
  uint32_t tokens = 1;
  uint32_t y_stride = 0;
  BufferOf<float> bias;  ///< May be none.
  BufferOf<float> gain;  ///< Of the RMS norm, padded.
  float epsilon = 0;
  bool may_round = false;  ///< Whether x may be rounded to 16 bits, which is quicker with quantised weights.
};
/// y += weights · x + bias
void matvec_add(Launch launch, const Weights& weights, const MatvecOperands& operands);
/// y = weights · rms_norm(x) + bias
void norm_matvec(Launch launch, const Weights& weights, const MatvecOperands& operands);
/// y = silu(gate) * up, where [gate | up] = weights · rms_norm(x) + bias
void norm_swiglu(Launch launch, const Weights& weights, const MatvecOperands& operands);

struct BatchOperands {
  Buffer x;              ///< [tokens][padded columns] of f16
  BufferOf<float> sums;  ///< [splits][tokens][sums_stride], which add up to the product.
  uint32_t tokens = 1;
  uint32_t splits = 1;
  uint32_t sums_stride = 0;
};
/// The product for a few tokens, on matrix units.
void batch_product(Launch launch, const Weights& weights, const BatchOperands& operands);
/// How many splits fill the device.
uint32_t batch_splits(const DeviceInfo& device, uint32_t rows, uint32_t columns);

}  // namespace spate::kernels
