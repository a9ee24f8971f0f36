#pragma once

#include "spate/hub/layers/rotary.hpp"
#include "spate/hub/layers/token_pass.hpp"
#include "spate/hub/models/settings.hpp"

namespace spate::hub {

struct LlamaConfig {
  uint32_t width = 0;
  uint32_t layers = 0;
  uint32_t feed_forward = 0;
  uint32_t vocabulary = 0;
  uint32_t longest_context = 0;
  AttentionShape attention;
  RotaryConfig rotary;
  float epsilon = 0;
  bool tied_embedding = false;
  bool attention_bias = false;
  bool feed_forward_bias = false;

  /// From config.json, with the defaults of `transformers`.
  static LlamaConfig read(const Settings& settings);
};

}  // namespace spate::hub
