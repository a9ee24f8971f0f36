#include "spate/hub/models/transformer/config.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {
namespace {

AttentionShape read_attention(const Checkpoint& from, const Settings& settings, uint32_t usual_size, uint32_t width) {
  constexpr uint32_t kMostHeads = 4096;
  const std::string_view heads = from.pick("num_attention_heads", "attention.head_count");
  const std::string_view kv_heads = from.pick("num_key_value_heads", "attention.head_count_kv");
  const std::string_view size = from.pick("head_dim", "attention.key_length");
  AttentionShape shape{.heads = settings.size(heads)};
  if (shape.heads > kMostHeads) settings.refuse(heads, fmt::format("at most {}", kMostHeads));
  shape.kv_heads = settings.size(kv_heads, shape.heads);
  if (shape.heads % shape.kv_heads != 0)
    settings.refuse(kv_heads, fmt::format("a divisor of {}, {}", heads, shape.heads));
  shape.head_size = settings.size(size, usual_size != 0 && from.gguf() == nullptr ? usual_size : width / shape.heads);
  if (shape.head_size == 0 || shape.head_size % 4 != 0 || shape.head_size > kWidestHead) {
    settings.refuse(size, fmt::format("a multiple of 4 up to {}, and heads are {} wide", kWidestHead, shape.head_size));
  }
  if (settings.size("attention.value_length", shape.head_size) != shape.head_size) {
    settings.refuse("attention.value_length", fmt::format("that of the keys, {}", shape.head_size));
  }
  return shape;
}

/// `transformers` 5 keeps all of it in rope_parameters; earlier versions have rope_theta and rope_scaling.
RotaryConfig read_rotary(const Settings& settings, const TransformerConfig& model, double usual_share) {
  const Settings rope = settings.object(settings.has("rope_scaling") ? "rope_scaling" : "rope_parameters");
  const double share = rope.fraction("partial_rotary_factor", settings.fraction("partial_rotary_factor", usual_share));
  RotaryConfig config{.pairs = static_cast<uint32_t>(model.attention.head_size * share) / 2,
                      .theta = rope.positive("rope_theta", settings.positive("rope_theta", 10000))};
  if (config.pairs == 0) rope.refuse("partial_rotary_factor", "enough to turn two numbers of a head");
  const std::string_view kind_key = rope.has("rope_type") ? "rope_type" : "type";
  const std::string kind = rope.text(kind_key, "default");
  if (kind == "default") return config;
  if (kind != "linear" && kind != "llama3") rope.refuse(kind_key, R"("default", "linear" or "llama3")");
  config.scaling = kind == "linear" ? RotaryScaling::Linear : RotaryScaling::Llama3;
  config.factor = rope.positive("factor");
  if (config.scaling == RotaryScaling::Linear) return config;
  config.original_context = rope.size("original_max_position_embeddings", model.longest_context);
  config.low_turns = rope.positive("low_freq_factor");
  config.high_turns = rope.positive("high_freq_factor");
  if (config.high_turns <= config.low_turns) rope.refuse("high_freq_factor", "above low_freq_factor");
  return config;
}

/// Llama 3's scaling is a tensor there.
RotaryConfig read_gguf_rotary(const Settings& settings, uint32_t head_size) {
  const uint32_t turned = settings.size("rope.dimension_count", head_size);
  if (turned % 2 != 0 || turned > head_size) {
    settings.refuse("rope.dimension_count", fmt::format("even and at most {}", head_size));
  }
  RotaryConfig config{.pairs = turned / 2, .theta = settings.positive("rope.freq_base", 10000)};
  const std::string kind = settings.text("rope.scaling.type", "linear");
  if (kind == "none") return config;
  if (kind != "linear") settings.refuse("rope.scaling.type", R"("none" or "linear")");
  config.scaling = RotaryScaling::Linear;
  config.factor = settings.positive("rope.scaling.factor", settings.positive("rope.scale_linear", 1));
  return config;
}

/// GGUF has no settings for these: its tensors tell.
void read_from_tensors(const Tensors& tensors, TransformerConfig& config) {
  const Tensor& embedding = tensors.at("token_embd.weight");
  if (embedding.shape.size() != 2 || embedding.shape[0] == 0 || embedding.shape[0] > (1 << 24)) {
    fail("{}: token_embd.weight is not a matrix of 1 to {} rows", tensors.origin(), 1 << 24);
  }
  config.vocabulary = static_cast<uint32_t>(embedding.shape[0]);
  config.tied_embedding = tensors.find("output.weight") == nullptr;
  config.qkv_bias = tensors.find("blk.0.attn_q.bias") != nullptr;
  config.out_bias = tensors.find("blk.0.attn_output.bias") != nullptr;
  config.feed_forward_bias = tensors.find("blk.0.ffn_up.bias") != nullptr;
}

}  // namespace

TransformerConfig TransformerConfig::read(const Checkpoint& checkpoint, const Defaults& defaults) {
  const Settings settings = checkpoint.settings();
  const auto size = [&](std::string_view in_folder, std::string_view in_gguf) {
    return settings.size(checkpoint.pick(in_folder, in_gguf));
  };
  if (settings.text("hidden_act", "silu") != "silu") settings.refuse("hidden_act", R"("silu")");
  if (settings.has("expert_count") && !settings.is_zero("expert_count")) {
    settings.refuse("expert_count", "0: mixtures of experts aren't supported");
  }
  const std::string_view epsilon = checkpoint.pick("rms_norm_eps", "attention.layer_norm_rms_epsilon");
  TransformerConfig config{
      .width = size("hidden_size", "embedding_length"),
      .layers = size("num_hidden_layers", "block_count"),
      .feed_forward = size("intermediate_size", "feed_forward_length"),
      .longest_context = settings.size(checkpoint.pick("max_position_embeddings", "context_length"), 2048),
      .epsilon = static_cast<float>(settings.positive(epsilon, 1e-6))};
  config.attention = read_attention(checkpoint, settings, defaults.head_size, config.width);
  // Within its window, sliding attention is the plain kind.
  const std::string_view window = checkpoint.pick("sliding_window", "attention.sliding_window");
  if (settings.flag("use_sliding_window", true) && !settings.is_zero(window)) {
    config.longest_context = std::min(config.longest_context, settings.size(window, config.longest_context));
  }

  if (checkpoint.gguf() != nullptr) {
    config.rotary = read_gguf_rotary(settings, config.attention.head_size);
    config.unused_layers = settings.is_zero("nextn_predict_layers") ? 0 : settings.size("nextn_predict_layers", 0);
    if (config.unused_layers >= config.layers) settings.refuse("nextn_predict_layers", "under block_count");
    config.layers -= config.unused_layers;
    read_from_tensors(checkpoint.tensors(), config);
    return config;
  }
  config.rotary = read_rotary(settings, config, defaults.turned_share);
  config.vocabulary = settings.size("vocab_size");
  config.tied_embedding = checkpoint.general().flag("tie_word_embeddings", settings.flag("tie_word_embeddings", false));
  config.qkv_bias = config.out_bias = settings.flag("attention_bias", false);
  config.feed_forward_bias = settings.flag("mlp_bias", false);
  return config;
}

}  // namespace spate::hub
