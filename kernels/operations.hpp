#pragma once

#include <cstdint>

#include "spate/runtime/registry/registry.hpp"

namespace spate::kernels {

/// Matrix rows, and the vectors that they multiply, are padded with zeros to a multiple of this many numbers.
inline constexpr uint32_t kRowAlignment = 8;
constexpr uint32_t padded(uint32_t count) { return (count + kRowAlignment - 1) / kRowAlignment * kRowAlignment; }

/// Attention's heads are a multiple of 4 wide, and no wider than this.
inline constexpr uint32_t kWidestHead = 256;

struct EmbeddingArguments {
  Buffer table;  ///< In the launch's dtype, with padded rows.
  BufferOf<float> y;
  uint32_t columns;
  Uniform<uint32_t> token;
};
/// Copies a token's row out of a table.
void embed(Launch launch, const EmbeddingArguments& arguments);

}  // namespace spate::kernels
