#pragma once

#include <cstdint>

#include "spate/runtime/registry/registry.hpp"

namespace spate::kernels {

/// Matrix rows, and the vectors that they multiply, are padded with zeros to a multiple of this many numbers.
inline constexpr uint32_t kRowAlignment = 8;
constexpr uint32_t padded(uint32_t count) { return (count + kRowAlignment - 1) / kRowAlignment * kRowAlignment; }

/// Attention's heads are a multiple of 4 wide, and no wider than this.
inline constexpr uint32_t kWidestHead = 256;

/// What `sample` gives when no logit is a number above -infinity.
inline constexpr uint32_t kNoToken = UINT32_MAX;

struct EmbeddingArguments {
  Buffer table;  ///< In the launch's dtype, with padded rows.
  BufferOf<float> y;
  uint32_t columns;
  Uniform<uint32_t> token;
};
/// Copies a token's row out of a table.
void embed(Launch launch, const EmbeddingArguments& arguments);

struct SampleArguments {
  BufferOf<float> logits;
  Uniform<float> temperature;
  Uniform<uint32_t> seed;
  Uniform<uint32_t> step;  ///< Draws with one seed are independent when their steps differ.
};
/// Draws from softmax(logits / temperature), or at temperature 0 takes the first largest. Gives a buffer of one token.
BufferOf<uint32_t> sample(const Launch& launch, const SampleArguments& arguments);

}  // namespace spate::kernels
