#include "spate/hub/models/llama/llama.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {
namespace {

struct Layer {
  RmsNorm attention_norm;
  Linear qkv;
  Linear attention_out;
  RmsNorm feed_forward_norm;
  Linear gate_up;
  Linear down;
};

struct Weights {
  Linear embedding;
  std::vector<Layer> layers;
  RmsNorm norm;
  Linear output;
};

Layer load_layer(const WeightLoader& load, const LlamaConfig& config, uint32_t index) {
  const auto name = [index](std::string_view part) { return fmt::format("model.layers.{}.{}", index, part); };
  const uint32_t queries = config.attention.heads * config.attention.head_size;
  const uint32_t keys = config.attention.kv_heads * config.attention.head_size;
  return {
      .attention_norm = load.rms_norm(name("input_layernorm"), config.width, config.epsilon),
      .qkv = load.linear(
          {{name("self_attn.q_proj"), queries}, {name("self_attn.k_proj"), keys}, {name("self_attn.v_proj"), keys}},
          config.width, config.attention_bias),
      .attention_out = load.linear({{name("self_attn.o_proj"), config.width}}, queries, config.attention_bias),
      .feed_forward_norm = load.rms_norm(name("post_attention_layernorm"), config.width, config.epsilon),
      .gate_up = load.linear({{name("mlp.gate_proj"), config.feed_forward}, {name("mlp.up_proj"), config.feed_forward}},
                             config.width, config.feed_forward_bias),
      .down = load.linear({{name("mlp.down_proj"), config.width}}, config.feed_forward, config.feed_forward_bias),
  };
}

/// As in `transformers`, a tied model may store either matrix, and two stored ones that differ stay apart.
std::pair<std::string, std::string> embedding_and_output(const LlamaConfig& config, const Safetensors& tensors) {
  const std::string embedding = "model.embed_tokens";
  const std::string output = "lm_head";
  if (!config.tied_embedding) return {embedding, output};
  const Tensor* stored_embedding = tensors.find(embedding + ".weight");
  const Tensor* stored_output = tensors.find(output + ".weight");
  if (stored_output == nullptr) return {embedding, embedding};
  if (stored_embedding == nullptr) return {output, output};
  return {embedding, std::ranges::equal(stored_embedding->bytes, stored_output->bytes) ? embedding : output};
}

Weights load_weights(const LlamaConfig& config, const Safetensors& tensors, Device& device) {
  if (tensors.find(fmt::format("model.layers.{}.input_layernorm.weight", config.layers)) != nullptr) {
    fail("the weights have more layers than the {} of config.json", config.layers);
  }
  const WeightLoader load(tensors, device);
  const auto [embedding, output] = embedding_and_output(config, tensors);
  Weights weights{.embedding = load.linear({{embedding, config.vocabulary}}, config.width)};
  for (uint32_t i = 0; i < config.layers; ++i) weights.layers.push_back(load_layer(load, config, i));
  weights.norm = load.rms_norm("model.norm", config.width, config.epsilon);
  weights.output = weights.embedding;
  if (output != embedding) weights.output = load.linear({{output, config.vocabulary}}, config.width);
  return weights;
}

class LlamaSequence : public Sequence {
 public:
  LlamaSequence(const LlamaConfig& config, const Weights& weights, Device& device, uint32_t capacity)
      : weights_(weights),
        rotations_(device.upload(rotation_table(config.rotary, config.attention.head_size, capacity))),
        x_(zero_vector(device, config.width)),
        queries_(zero_vector(device, config.attention.heads * config.attention.head_size)),
        attended_(zero_vector(device, config.attention.heads * config.attention.head_size)),
        hidden_(zero_vector(device, config.feed_forward)) {
    for (uint32_t i = 0; i < config.layers; ++i) caches_.emplace_back(device, config.attention, capacity);
  }

  void absorb(const TokenPass& pass, const Uniform<uint32_t>& token) const override {
    pass.embed(weights_.embedding, token, x_);
    for (size_t i = 0; i < caches_.size(); ++i) {
      const Layer& layer = weights_.layers[i];
      pass.rotary_qkv(layer.attention_norm, layer.qkv, rotations_, x_, caches_[i], queries_);
      pass.attend(queries_, caches_[i], attended_);
      pass.project_onto(layer.attention_out, attended_, x_);
      pass.swiglu(layer.feed_forward_norm, layer.gate_up, x_, hidden_);
      pass.project_onto(layer.down, hidden_, x_);
    }
  }

  void predict(const TokenPass& pass, const Vector& logits) const override {
    pass.project(weights_.norm, weights_.output, x_, logits);
  }

 private:
  const Weights& weights_;
  std::vector<KvCache> caches_;
  BufferOf<float> rotations_;
  Vector x_;
  Vector queries_;
  Vector attended_;
  Vector hidden_;
};

class Llama : public LanguageModel {
 public:
  Llama(const LlamaConfig& config, const Safetensors& tensors, Device& device)
      : config_(config), device_(device), weights_(load_weights(config, tensors, device)) {}

  Device& device() const override { return device_; }
  uint32_t vocabulary() const override { return config_.vocabulary; }
  uint32_t longest_context() const override { return config_.longest_context; }
  std::unique_ptr<Sequence> start(uint32_t capacity) const override {
    return std::make_unique<LlamaSequence>(config_, weights_, device_, capacity);
  }

 private:
  LlamaConfig config_;
  Device& device_;
  Weights weights_;
};

}  // namespace

std::unique_ptr<LanguageModel> load_llama(const LlamaConfig& config, const Safetensors& tensors, Device& device) {
  return std::make_unique<Llama>(config, tensors, device);
}

}  // namespace spate::hub
