#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spate/runtime/registry/registry.hpp"

// Functions of elements, for graphs. Buffers have the launch's dtype, f32 or f16. See docs/library/graph.md.
namespace spate::kernels {

/// Numbered as in functions.splash.
enum class Function : uint8_t {
  Identity,
  Relu,
  LeakyRelu,  ///< With the slope alpha.
  Gelu,
  GeluTanh,
  Silu,
  Sigmoid,
  Tanh,
  Clip,         ///< From alpha to beta.
  HardSigmoid,  ///< alpha * x + beta, clipped from 0 to 1.
  HardSwish,    ///< x times that. It is the last that a convolution can end with.
  Absolute,
  Negate,
  Reciprocal,
  SquareRoot,
  Exponential,
  Logarithm,
  ErrorFunction,
  Floor,
  Ceiling,
  Add,  ///< The first of two operands.
  Subtract,
  Multiply,
  Divide,
  Power,
  Larger,
  Smaller,
  MultiplyAdd,  ///< a * b + c
};

struct Formula {
  Function function = Function::Identity;
  float alpha = 0;
  float beta = 0;
};

/// Elements of a buffer, with a stride for each axis, which may be 0 or negative.
struct Strided {
  Buffer buffer;
  int64_t start = 0;
  std::vector<int64_t> strides;
};

/// Counted after joining the neighbours that every operand steps through evenly.
inline constexpr size_t kMostMapAxes = 6;

/// y = formula(operands). No operand overlaps y, whose strides are positive and give each element its own place.
void map_elements(const Launch& launch, const Formula& formula, std::span<const int64_t> shape,
                  std::span<const Strided> operands, const Strided& y);

/// From f32 to the launch's dtype, which is f16; and back.
void narrow_elements(const Launch& launch, const BufferOf<float>& x, const Buffer& y);
void widen_elements(const Launch& launch, const Buffer& x, const BufferOf<float>& y);

}  // namespace spate::kernels
