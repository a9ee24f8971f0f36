// Qwen3.5's language model: most layers are gated DeltaNet, and the others Qwen3's attention with a gate. For text, its
// rotation in several sections is the plain one.

#include <cmath>

#include <fmt/format.h>

#include "spate/hub/models/qwen3_5/tower.hpp"
#include "spate/hub/models/transformer/transformer.hpp"

namespace spate::hub {
namespace {

struct HybridConfig {
  DeltaShape shape;
  uint32_t taps = 0;
  std::vector<bool> is_recurrent;
};

HybridConfig read_hybrid(const Checkpoint& checkpoint, uint32_t layers) {
  const Settings settings = checkpoint.settings();
  const auto at_most = [&](uint32_t most, std::string_view in_folder, std::string_view in_gguf) {
    const std::string_view key = checkpoint.pick(in_folder, in_gguf);
    if (settings.size(key) > most) settings.refuse(key, fmt::format("at most {}", most));
    return settings.size(key);
  };
  constexpr uint32_t kMostHeads = 4096;
  const std::string_view value_heads = checkpoint.pick("linear_num_value_heads", "ssm.time_step_rank");
  DeltaShape shape{.key_heads = at_most(kMostHeads, "linear_num_key_heads", "ssm.group_count"),
                   .key_size = at_most(kWidestDeltaHead, "linear_key_head_dim", "ssm.state_size"),
                   .value_heads = at_most(kMostHeads, value_heads, value_heads)};
  if (shape.value_heads % shape.key_heads != 0) {
    settings.refuse(value_heads, fmt::format("a multiple of the {} heads of keys", shape.key_heads));
  }
  // GGUF gives the width of all the heads together.
  const uint32_t together = checkpoint.gguf() != nullptr ? shape.value_heads : 1;
  const uint32_t size = at_most(together * kWidestDeltaHead, "linear_value_head_dim", "ssm.inner_size");
  if (size % together != 0) settings.refuse("ssm.inner_size", fmt::format("a multiple of its {} heads", together));
  shape.value_size = size / together;

  const std::string_view kinds = checkpoint.pick("layer_types", "attention.recurrent_layers");
  HybridConfig config{.shape = shape,
                      .taps = at_most(kMostDeltaTaps, "linear_conv_kernel_dim", "ssm.conv_kernel"),
                      .is_recurrent = settings.marks(kinds, "linear_attention")};
  if (!settings.has(kinds)) {
    const uint32_t interval = settings.size("full_attention_interval", 4);
    for (uint32_t i = 1; i <= layers; ++i) config.is_recurrent.push_back(i % interval != 0);
  }
  if (config.is_recurrent.size() < layers) settings.refuse(kinds, fmt::format("a list of {} layers", layers));
  return config;
}

/// GGUF may hold two matrices that take one input as one.
void add_pair(const Tensors& tensors, const std::string& both, WeightLoader::Part first, WeightLoader::Part second,
              std::vector<WeightLoader::Part>& parts) {
  if (tensors.find(both + ".weight") != nullptr) return parts.push_back({both, first.rows + second.rows});
  parts.insert(parts.end(), {std::move(first), std::move(second)});
}

DeltaNet load_delta_net(WeightLoader& load, const LayerNames& name, const HybridConfig& config,
                        const TransformerConfig& model, bool from_gguf) {
  const DeltaShape& shape = config.shape;
  std::vector<WeightLoader::Part> parts;
  add_pair(load.tensors(), name("", "attn_qkv_gate"), {name("linear_attn.in_proj_qkv", "attn_qkv"), shape.channels()},
           {name("linear_attn.in_proj_z", "attn_gate"), shape.width()}, parts);
  add_pair(load.tensors(), name("", "ssm_beta_alpha"), {name("linear_attn.in_proj_b", "ssm_beta"), shape.value_heads},
           {name("linear_attn.in_proj_a", "ssm_alpha"), shape.value_heads}, parts);

  const auto stored =
      load.numbers(name("linear_attn.conv1d.weight", "ssm_conv1d.weight"), {shape.channels(), config.taps});
  std::vector<float> taps(size_t{shape.channels()} * kMostDeltaTaps);
  for (size_t i = 0; i < stored.size(); ++i)
    taps[i + ((i / config.taps + 1) * (kMostDeltaTaps - config.taps))] = stored[i];

  const auto rates = load.numbers(name("linear_attn.A_log", "ssm_a"), {shape.value_heads});
  const auto biases = load.numbers(name("linear_attn.dt_bias", "ssm_dt.bias"), {shape.value_heads});
  std::vector<float> decays;
  for (size_t i = 0; i < rates.size(); ++i)
    decays.insert(decays.end(), {from_gguf ? rates[i] : -std::exp(rates[i]), biases[i]});

  const auto gain = load.numbers(name("linear_attn.norm.weight", "ssm_norm.weight"), {shape.value_size});
  return {.shape = shape,
          .in = load.linear(parts, model.width),
          .out = load.linear({{name("linear_attn.out_proj", "ssm_out"), model.width}}, shape.width()),
          .taps = load.upload(taps),
          .decays = load.upload(decays),
          .norm = {load.upload_padded(gain), model.epsilon},
          .keys_in_turn = from_gguf};
}

/// The first of the three is time's, which takes all the pairs that the others leave.
std::array<uint32_t, 2> read_sections(const Settings& settings) {
  const Settings rope = settings.object(settings.has("rope_scaling") ? "rope_scaling" : "rope_parameters");
  const std::vector<double> sections = rope.numbers("mrope_section", std::array{11.0, 11.0, 10.0});
  for (const double pairs : sections) {
    if (pairs < 0 || pairs > kWidestHead || pairs != std::floor(pairs)) rope.refuse("mrope_section", "counts of pairs");
  }
  return {static_cast<uint32_t>(sections[1]), static_cast<uint32_t>(sections[2])};
}

std::unique_ptr<LanguageModel> load_qwen3_5(const Checkpoint& checkpoint, const Destination& destination) {
  const bool from_gguf = checkpoint.gguf() != nullptr;
  TransformerConfig config = TransformerConfig::read(checkpoint, {.head_size = 256, .turned_share = 0.25});
  config.head_norms = config.gated_attention = true;
  config.gain_offset = from_gguf ? 0 : 1;
  if (Vision::is_in(checkpoint)) config.sections = read_sections(checkpoint.settings());
  const HybridConfig hybrid = read_hybrid(checkpoint, config.layers);
  if (checkpoint.tensors().find("model.language_model.norm.weight") != nullptr) config.prefix = "model.language_model.";
  return load_transformer(config, checkpoint, destination,
                          [&](WeightLoader& load, const LayerNames& name, uint32_t layer) -> std::optional<DeltaNet> {
                            if (!hybrid.is_recurrent[layer]) return std::nullopt;
                            return load_delta_net(load, name, hybrid, config, from_gguf);
                          });
}

}  // namespace

Architecture qwen3_5_architecture() {
  return {.names = {"qwen3_5", "qwen3_5_text", "qwen35"}, .load = load_qwen3_5, .read_vision = read_qwen3_5_vision};
}

}  // namespace spate::hub
