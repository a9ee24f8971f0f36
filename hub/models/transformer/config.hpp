#pragma once

#include <optional>
#include <string>

#include "spate/hub/layers/mixers.hpp"
#include "spate/hub/layers/rotary.hpp"
#include "spate/hub/models/checkpoint.hpp"

namespace spate::hub {

/// Llama's shape, and the ways in which its relatives depart from it.
struct TransformerConfig {
  uint32_t width = 0;
  uint32_t layers = 0;
  uint32_t unused_layers = 0;  ///< Stored after the others, to predict further tokens.
  uint32_t feed_forward = 0;
  uint32_t vocabulary = 0;
  uint32_t longest_context = 0;
  AttentionShape attention;
  RotaryConfig rotary;
  float epsilon = 0;
  bool tied_embedding = false;
  bool qkv_bias = false;
  bool out_bias = false;
  bool feed_forward_bias = false;

  bool head_norms = false;
  bool gated_attention = false;     ///< Each head of queries is stored with a gate after it.
  float gain_offset = 0;            ///< Added to the gains of the norms.
  bool pairs_side_by_side = false;  ///< The rows of the two numbers that turn together are stored as neighbours.
  std::string prefix = "model.";    ///< Of a folder's tensors.
  std::optional<std::array<uint32_t, 2>> sections;  ///< As in Attention, if pictures turn by their places.

  struct Defaults {
    uint32_t head_size = 0;  ///< 0 shares out the width.
    double turned_share = 1;
  };
  /// What is absent takes the default of `transformers`.
  static TransformerConfig read(const Checkpoint& checkpoint, const Defaults& defaults);
};

}  // namespace spate::hub
