#pragma once

#include <cstdint>

#include "spate/kernels/common/activation.hpp"
#include "spate/kernels/common/operand.hpp"

// Matrix products. Every buffer is in the launch's dtype, and sums are in f32. See docs/library/linear.md.
namespace spate::kernels {

/// `batches` products of [m, k] and [k, n].
struct ProductShape {
  uint32_t m = 1;
  uint32_t n = 1;
  uint32_t k = 1;
  uint32_t batches = 1;
};

struct MatmulArguments {
  Operand a;
  Operand b;
  Operand y;
  ProductShape shape;
  bool b_transposed = false;  ///< b is stored as [n, k].
  Buffer bias;                ///< n numbers, or none.
  Activation activation = Activation::None;
  float slope = 0;
  Buffer residual;  ///< Laid out as y is, or none. It may be y itself.
};
/// y = activation(a · b + bias) + residual
void matmul(const Launch& launch, const MatmulArguments& arguments);

struct MatmulSumsArguments {
  Operand a;
  Operand b;
  ProductShape shape;
  bool b_transposed = false;
};
/// Gives a · b in a new buffer of f32, whatever the launch's dtype.
Operand matmul_sums(const Launch& launch, const MatmulSumsArguments& arguments);

struct SplitSumsArguments {
  Operand a;
  Operand b;  ///< [n, k]
  ProductShape shape;
  BufferOf<float> sums;  ///< [batches][splits][m][n, rounded up to a multiple of 4], with room for one split at least.
  /// To fill only some columns of wider sums: how many those have, and the first of these, a multiple of 4.
  uint32_t all_columns = 0;
  uint32_t first_column = 0;
};
/// Leaves a · bᵀ as splits of k for the caller to add up, and gives their count. It takes no memory of its own.
uint32_t matmul_in_splits(const Launch& launch, const SplitSumsArguments& arguments);

struct MatvecArguments {
  Operand weights;  ///< [rows, columns]
  Buffer x;
  Buffer y;
  uint32_t rows = 1;
  uint32_t columns = 1;
  Buffer bias;
  Activation activation = Activation::None;
  float slope = 0;
  Buffer residual;
};
/// y = activation(weights · x + bias) + residual
void matvec(const Launch& launch, const MatvecArguments& arguments);

struct SwigluArguments {
  Operand x;     ///< [m, k]
  Operand gate;  ///< [n, k]
  Buffer up;     ///< Laid out as `gate` is.
  Operand y;     ///< [m, n]
  ProductShape shape;
  Buffer gate_bias;  ///< Both biases, or neither.
  Buffer up_bias;
  Activation activation = Activation::Silu;
  float slope = 0;
};
/// y = activation(x · gateᵀ + gate_bias) * (x · upᵀ + up_bias)
void swiglu(const Launch& launch, const SwigluArguments& arguments);

}  // namespace spate::kernels
