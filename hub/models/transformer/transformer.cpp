#include "spate/hub/models/transformer/transformer.hpp"

#include <algorithm>
#include <variant>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/models/vision.hpp"

namespace spate::hub {
namespace {

struct Layer {
  RmsNorm mixer_norm;
  std::variant<Attention, DeltaNet> mixer;
  RmsNorm feed_forward_norm;
  Linear gate_up;
  Linear down;
};

struct TransformerWeights {
  Linear embedding;
  std::vector<Layer> layers;
  RmsNorm norm;
  Linear output;
};

class Transformer : public LanguageModel {
 public:
  Transformer(Device* device, ModelShape shape, TransformerWeights weights)
      : device_(device), shape_(std::move(shape)), weights_(std::move(weights)) {}

  Device& device() const override { return *device_; }
  const ModelShape& shape() const override { return shape_; }

  void absorb(Pass& pass) const override {
    pass.embed(weights_.embedding);
    for (const Layer& layer : weights_.layers) {
      std::visit([&](const auto& mixer) { pass.mix(layer.mixer_norm, mixer); }, layer.mixer);
      pass.feed_forward(layer.feed_forward_norm, layer.gate_up, layer.down);
    }
  }

  void predict(Pass& pass, const BufferOf<float>& logits) const override {
    pass.predict(weights_.norm, weights_.output, logits);
  }

 private:
  Device* device_;
  ModelShape shape_;
  TransformerWeights weights_;
};

class TransformerLoader {
 public:
  TransformerLoader(const TransformerConfig& config, const Checkpoint& checkpoint, WeightSpace& space)
      : config_(config),
        checkpoint_(checkpoint),
        settings_name_(checkpoint.pick("config.json", "its metadata")),
        load_(checkpoint.tensors(), space, settings_name_) {}

  TransformerWeights load(const RecurrentLoader& recurrent) {
    const std::string beyond = names_in(config_.layers + config_.unused_layers)("input_layernorm", "attn_norm");
    if (has(beyond)) fail("the weights have more layers than the {} of {}", config_.layers, settings_name_);
    frequencies_ = load_.upload(frequencies());

    const auto [embedding, output] = embedding_and_output();
    const WeightLoader::Part table{embedding, config_.vocabulary};
    TransformerWeights weights{.embedding = output == embedding ? load_.linear({table}, config_.width)
                                                                : load_.table(table, config_.width)};
    for (uint32_t i = 0; i < config_.layers; ++i) weights.layers.push_back(layer(i, recurrent));
    weights.norm = norm(outside_layers("norm", "output_norm"));
    weights.output = weights.embedding;
    if (output != embedding) weights.output = load_.linear({{output, config_.vocabulary}}, config_.width);
    if (checkpoint_.gguf() != nullptr) refuse_unread_tensors();
    load_.finish();
    return weights;
  }

  bool all_f32() const { return load_.all_f32(); }

 private:
  bool has(const std::string& module) const { return load_.tensors().find(module + ".weight") != nullptr; }

  std::string outside_layers(std::string_view in_folder, std::string_view in_gguf) const {
    return fmt::format("{}{}", checkpoint_.pick(config_.prefix, ""), checkpoint_.pick(in_folder, in_gguf));
  }

  LayerNames names_in(uint32_t index) const {
    return [this, index](std::string_view in_folder, std::string_view in_gguf) {
      return fmt::format("{}.{}.{}", outside_layers("layers", "blk"), index, checkpoint_.pick(in_folder, in_gguf));
    };
  }

  /// As in `transformers`, a tied model may store either matrix, and two stored ones that differ stay apart.
  std::pair<std::string, std::string> embedding_and_output() const {
    const std::string embedding = outside_layers("embed_tokens", "token_embd");
    const std::string output(checkpoint_.pick("lm_head", "output"));
    if (!config_.tied_embedding) return {embedding, output};
    if (!has(output)) return {embedding, embedding};
    if (!has(embedding)) return {output, output};
    const auto bytes = [&](const std::string& module) { return load_.tensors().at(module + ".weight").bytes; };
    return {embedding, std::ranges::equal(bytes(embedding), bytes(output)) ? embedding : output};
  }

  std::vector<float> frequencies() {
    std::vector<float> all = rotary_frequencies(config_.rotary);
    if (has("rope_freqs")) {
      std::ranges::transform(all, load_.numbers("rope_freqs.weight", {all.size()}), all.begin(), std::divides{});
    }
    return all;
  }

  std::vector<float> gains(const std::string& module, uint32_t width) {
    std::vector<float> numbers = load_.numbers(module + ".weight", {width});
    for (float& gain : numbers) gain += config_.gain_offset;
    return numbers;
  }
  RmsNorm norm(const std::string& module) {
    return {load_.upload_padded(gains(module, config_.width)), config_.epsilon};
  }

  /// Heads whose numbers turn, from a module that keeps `stride` rows for each.
  WeightLoader::Part turned_heads(std::string name, uint32_t heads, uint32_t stride) const {
    const auto source_row = [this, stride](uint32_t row) {
      const uint32_t pairs = config_.rotary.pairs;
      const uint32_t i = row % config_.attention.head_size;
      const bool moved = config_.pairs_side_by_side && i < 2 * pairs;
      return (row / config_.attention.head_size * stride) + (moved ? (i % pairs * 2) + (i / pairs) : i);
    };
    return {std::move(name), heads * config_.attention.head_size, config_.qkv_bias, source_row, heads * stride};
  }

  Attention attention(const LayerNames& name) {
    const auto [heads, kv_heads, size] = config_.attention;
    std::vector<WeightLoader::Part> parts{
        turned_heads(name("self_attn.q_proj", "attn_q"), heads, config_.gated_attention ? 2 * size : size),
        turned_heads(name("self_attn.k_proj", "attn_k"), kv_heads, size),
        {name("self_attn.v_proj", "attn_v"), kv_heads * size, config_.qkv_bias}};
    if (config_.gated_attention) {
      parts.push_back(parts[0]);
      parts.back().source_row = [size](uint32_t row) { return row + ((row / size + 1) * size); };
    }
    Attention result{
        .shape = config_.attention,
        .in = load_.linear(parts, config_.width),
        .out = load_.linear({{name("self_attn.o_proj", "attn_output"), config_.width, config_.out_bias}}, heads * size),
        .frequencies = frequencies_,
        .sections = config_.sections.value_or(std::array{0U, 0U}),
        .epsilon = config_.epsilon,
        .gated = config_.gated_attention};
    if (config_.head_norms) {
      std::vector<float> both = gains(name("self_attn.q_norm", "attn_q_norm"), size);
      both.append_range(gains(name("self_attn.k_norm", "attn_k_norm"), size));
      result.head_gains = load_.upload(both);
    }
    return result;
  }

  Layer layer(uint32_t index, const RecurrentLoader& recurrent) {
    const LayerNames name = names_in(index);
    Layer result{.mixer_norm = norm(name("input_layernorm", "attn_norm"))};
    if (std::optional<DeltaNet> own = recurrent ? recurrent(load_, name, index) : std::nullopt) {
      result.mixer = std::move(*own);
    } else {
      result.mixer = attention(name);
    }
    const bool biased = config_.feed_forward_bias;
    result.feed_forward_norm = norm(name("post_attention_layernorm", recurrent ? "post_attention_norm" : "ffn_norm"));
    result.gate_up = load_.linear({{name("mlp.gate_proj", "ffn_gate"), config_.feed_forward, biased},
                                   {name("mlp.up_proj", "ffn_up"), config_.feed_forward, biased}},
                                  config_.width);
    result.down = load_.linear({{name("mlp.down_proj", "ffn_down"), config_.width, biased}}, config_.feed_forward);
    return result;
  }

  /// Files of several kinds of model name one architecture, and only their tensors tell them apart.
  void refuse_unread_tensors() const {
    for (const std::string& name : load_.tensors().names()) {
      bool unused = false;
      for (uint32_t i = 0; i < config_.unused_layers; ++i)
        unused |= name.starts_with(names_in(config_.layers + i)("", ""));
      if (unused || load_.was_read(name)) continue;
      fail("{} has the tensor {:?}, for which its architecture has no place", load_.tensors().origin(), name);
    }
  }

  const TransformerConfig& config_;
  const Checkpoint& checkpoint_;
  std::string settings_name_;
  WeightLoader load_;
  BufferOf<float> frequencies_;
};

ModelShape shape_of(const TransformerConfig& config, const TransformerWeights& weights) {
  ModelShape shape{.vocabulary = config.vocabulary,
                   .longest_context = config.longest_context,
                   .cache = {.attention = config.attention},
                   .width = config.width,
                   .step_bytes = weights.output.bytes()};
  const auto count = [&](const Linear& first, const Linear& second) {
    for (const Linear* linear : {&first, &second}) {
      shape.matrices.emplace(linear->rows, linear->columns);
      shape.step_bytes += linear->bytes();
      const uint64_t rows = std::min(linear->rows, kMostExpandedRows);
      shape.most_expanded = std::max(shape.most_expanded, rows * kernels::padded(linear->columns));
    }
  };
  for (const Layer& layer : weights.layers) {
    count(layer.gate_up, layer.down);
    std::visit([&](const auto& mixer) { count(mixer.in, mixer.out); }, layer.mixer);
    const auto* recurrent = std::get_if<DeltaNet>(&layer.mixer);
    ++(recurrent != nullptr ? shape.cache.recurrent_layers : shape.cache.attention_layers);
    if (recurrent != nullptr) shape.cache.recurrent = recurrent->shape;
  }
  return shape;
}

}  // namespace

std::unique_ptr<LanguageModel> load_transformer(const TransformerConfig& config, const Checkpoint& checkpoint,
                                                const Destination& destination, const RecurrentLoader& recurrent) {
  WeightSpace plan({});
  TransformerLoader measuring(config, checkpoint, plan);
  TransformerWeights weights = measuring.load(recurrent);
  ModelShape shape = shape_of(config, weights);
  shape.weight_bytes = plan.bytes();
  shape.host_bytes = plan.host_bytes();
  shape.all_f32 = measuring.all_f32();
  shape.sees = Vision::is_in(checkpoint);
  shape.has_lags = config.sections.has_value();
  if (destination.device != nullptr) {
    WeightSpace space(destination, plan.sizes());
    weights = TransformerLoader(config, checkpoint, space).load(recurrent);
  }
  return std::make_unique<Transformer>(destination.device, std::move(shape), std::move(weights));
}

}  // namespace spate::hub
