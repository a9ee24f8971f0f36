#include "spate/hub/models/llama/config.hpp"

#include <fmt/format.h>

#include "spate/kernels/operations.hpp"

namespace spate::hub {
namespace {

AttentionShape read_attention(const Settings& settings, uint32_t width) {
  constexpr uint32_t kMostHeads = 65536;
  AttentionShape shape{.heads = settings.size("num_attention_heads")};
  if (shape.heads > kMostHeads) settings.refuse("num_attention_heads", fmt::format("at most {}", kMostHeads));
  shape.kv_heads = settings.size("num_key_value_heads", shape.heads);
  if (shape.heads % shape.kv_heads != 0) {
    settings.refuse("num_key_value_heads", fmt::format("a divisor of num_attention_heads, {}", shape.heads));
  }
  shape.head_size = settings.size("head_dim", width / shape.heads);
  if (shape.head_size == 0 || shape.head_size % 4 != 0 || shape.head_size > kernels::kWidestHead) {
    settings.refuse("head_dim", fmt::format("a multiple of 4 up to {}, and heads are {} wide", kernels::kWidestHead,
                                            shape.head_size));
  }
  return shape;
}

/// `transformers` 5 keeps all of it in rope_parameters; earlier versions have rope_theta and rope_scaling.
RotaryConfig read_rotary(const Settings& settings, uint32_t longest_context) {
  const Settings rope = settings.object(settings.has("rope_scaling") ? "rope_scaling" : "rope_parameters");
  RotaryConfig config{.theta = rope.positive("rope_theta", settings.positive("rope_theta", 10000))};
  const std::string_view kind_key = rope.has("rope_type") ? "rope_type" : "type";
  const std::string kind = rope.text(kind_key, "default");
  if (kind == "default") return config;
  if (kind != "linear" && kind != "llama3") rope.refuse(kind_key, R"("default", "linear" or "llama3")");
  config.scaling = kind == "linear" ? RotaryScaling::Linear : RotaryScaling::Llama3;
  config.factor = rope.positive("factor");
  if (config.scaling == RotaryScaling::Linear) return config;
  config.original_context = rope.size("original_max_position_embeddings", longest_context);
  config.low_turns = rope.positive("low_freq_factor");
  config.high_turns = rope.positive("high_freq_factor");
  if (config.high_turns <= config.low_turns) rope.refuse("high_freq_factor", "above low_freq_factor");
  return config;
}

}  // namespace

LlamaConfig LlamaConfig::read(const Settings& settings) {
  if (settings.text("hidden_act", "silu") != "silu") settings.refuse("hidden_act", R"("silu")");
  const uint32_t hidden_size = settings.size("hidden_size");
  const uint32_t positions = settings.size("max_position_embeddings", 2048);
  return {.width = hidden_size,
          .layers = settings.size("num_hidden_layers"),
          .feed_forward = settings.size("intermediate_size"),
          .vocabulary = settings.size("vocab_size"),
          .longest_context = positions,
          .attention = read_attention(settings, hidden_size),
          .rotary = read_rotary(settings, positions),
          .epsilon = static_cast<float>(settings.positive("rms_norm_eps", 1e-6)),
          .tied_embedding = settings.flag("tie_word_embeddings", false),
          .attention_bias = settings.flag("attention_bias", false),
          .feed_forward_bias = settings.flag("mlp_bias", false)};
}

}  // namespace spate::hub
