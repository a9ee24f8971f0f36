#pragma once

#include <cstdint>
#include <optional>

#include "spate/kernels/common/operand.hpp"

namespace spate::kernels {

/// An operand's layers are heads, and its rows are tokens. Several sequences of one length are more heads.
struct AttentionArguments {
  Operand q;  ///< [heads, queries, width]
  Operand k;  ///< [kv_heads, keys, width]
  Operand v;  ///< Likewise.
  Operand y;  ///< As large as q.
  uint32_t heads = 1;
  uint32_t kv_heads = 0;  ///< Each serves `heads / kv_heads` neighbouring heads. 0 stands for `heads`.
  uint32_t queries = 1;
  uint32_t keys = 1;
  uint32_t width = 1;
  std::optional<float> scale;  ///< Positive; by default 1 / √width.
  /// Query i sees the keys up to `first_position + i`. Keys that none sees are never read.
  bool causal = false;
  /// By default `keys - queries`, so that the last query sees all. A dynamic one lets a recording follow a cache.
  std::optional<Uniform<uint32_t>> first_position;
};
/// y = softmax(scale · q · kᵀ) · v, in the launch's dtype. See docs/library/attention.md.
void attention(const Launch& launch, const AttentionArguments& arguments);

}  // namespace spate::kernels
