#pragma once

#include <cstdint>

#include "spate/kernels/linear/linear.hpp"

// The encoders' two costly operations in a form that suits a software driver, where the library's take several times as
// long. Buffers have the launch's dtype, which is f32 or f16.
namespace spate::kernels {

struct ProductByRowsArguments {
  Buffer a;  ///< [m, k], with k a multiple of 4.
  Buffer b;  ///< [n, k]
  Operand y;
  BufferOf<float> sums;  ///< In place of y: [m, n rounded up to a multiple of 4], with no bias or activation.
  ProductShape shape;    ///< Of one batch.
  Buffer bias;           ///< Or none.
  Activation activation = Activation::None;
};
/// y = activation(a · bᵀ + bias)
void product_by_rows(const Launch& launch, const ProductByRowsArguments& arguments);

inline constexpr uint32_t kHeadByRows = 64;

/// Attention with no mask, from [rows, 3, heads, kHeadByRows] to [rows, heads, kHeadByRows].
void attention_by_rows(const Launch& launch, const Buffer& projected, const Buffer& y, uint32_t rows, uint32_t heads);

}  // namespace spate::kernels
