#pragma once

#include <cstdint>

#include "spate/kernels/common/operand.hpp"

namespace spate::kernels {

/// Which numbers of a head turn together.
enum class Pairing : uint8_t {
  Halves,       ///< i and i + width / 2, as in GPT-NeoX and Llama.
  Interleaved,  ///< 2i and 2i + 1, as in GPT-J.
};

/// The cosine and the sine of each pair's angle at each position. They may be views of one buffer.
struct RotationTables {
  BufferOf<float> cosines;  ///< [positions, width / 2]
  BufferOf<float> sines;
  uint32_t positions = 0;
  uint32_t stride = 0;  ///< From one position to the next; 0 stands for no gaps.
};

struct RotaryArguments {
  Operand x;  ///< [tokens, heads * head_size] in the launch's dtype.
  Operand y;  ///< It may be `x`.
  uint32_t tokens = 0;
  uint32_t heads = 0;
  uint32_t head_size = 0;
  uint32_t width = 0;  ///< How many of a head's first numbers turn; 0 stands for all.
  Pairing pairing = Pairing::Halves;
  RotationTables tables;
  /// Token t is at `first_position + positions[t]`, or with no `positions` at `first_position + t`. A position that is
  /// past the tables, and that only the device knows, takes their last.
  Uniform<uint32_t> first_position;
  BufferOf<uint32_t> positions;
};

/// Rotary position embedding.
void rotate(const Launch& launch, const RotaryArguments& arguments);

}  // namespace spate::kernels
