#pragma once

#include <cstdint>

#include "spate/kernels/common/operand.hpp"

namespace spate::kernels {

/// The operands are [tokens, heads * head_size] in the launch's dtype. `y` overlaps none of the others.
struct LinearAttentionArguments {
  Operand queries;
  Operand keys;
  Operand values;
  Operand y;
  uint32_t tokens = 0;
  uint32_t heads = 0;
  uint32_t head_size = 0;
  float epsilon = 1e-15F;
};

/// Attention in which every query weighs every key by relu(q) · relu(k), in time linear in the tokens.
/// An f16 result is clamped to the finite numbers.
void relu_linear_attention(const Launch& launch, const LinearAttentionArguments& arguments);

}  // namespace spate::kernels
