// Idefics3 and SmolVLM: Llama, which sees a picture as square tiles and an overview, each through SigLIP.

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/models/transformer/transformer.hpp"
#include "spate/hub/models/vision.hpp"

namespace spate::hub {
namespace {

using seeing::Size;
using seeing::Tiling;

/// The processor allows no longer side.
constexpr uint32_t kLongestSide = 4096;

/// Gives the picture's shape at that length of its longer side. The other is rounded down, by the processor's own sums.
Size with_longer_side(Size size, uint32_t longer) {
  const double ratio = 1.0 * size.width / size.height;
  if (size.width >= size.height) return {longer, static_cast<uint32_t>(longer / ratio)};
  return {static_cast<uint32_t>(longer * ratio), longer};
}

struct Tiler {
  Tiling operator()(Size size, Detail detail) const {
    Size fitted = with_longer_side(size, longest);
    uint32_t& shorter = size.width >= size.height ? fitted.height : fitted.width;
    shorter = std::max(shorter + (shorter % 2), 1U);
    const Size tile{side, side};
    if (!splits || detail == Detail::Low) return {.sizes = {fitted, tile}, .tile = tile, .filter = filter};

    const auto whole_tiles = [&](uint32_t length) { return std::max((length + side - 1) / side, 1U) * side; };
    Size tiled = with_longer_side(fitted, whole_tiles(std::max(fitted.width, fitted.height)));
    tiled = {whole_tiles(tiled.width), whole_tiles(tiled.height)};
    return {.sizes = {fitted, tiled}, .tile = tile, .overview = tiled != tile, .filter = filter};
  }

  uint32_t longest;
  uint32_t side;
  bool splits;
  seeing::Filter filter;
};

std::string text_of_tiles(const Tiling& tiling, const std::string& tile) {
  constexpr std::string_view kFence = "<fake_token_around_image>";
  std::string text;
  if (tiling.overview) {
    for (uint32_t row = 1; row <= tiling.down(); ++row) {
      for (uint32_t column = 1; column <= tiling.across(); ++column)
        text += fmt::format("{}<row_{}_col_{}>{}", kFence, row, column, tile);
      text += '\n';
    }
    text += '\n';
  }
  return fmt::format("{}{}<global-img>{}{}", text, kFence, tile, kFence);
}

seeing::TowerNames siglip_names() {
  const std::string tower = "model.vision_model.";
  return {.patches = tower + "embeddings.patch_embedding",
          .places = tower + "embeddings.position_embedding",
          .layers = tower + "encoder.layers",
          .attention_norm = "layer_norm1",
          .attention_in = {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"},
          .attention_out = "self_attn.out_proj",
          .feed_forward_norm = "layer_norm2",
          .up = "mlp.fc1",
          .down = "mlp.fc2",
          .last_norm = tower + "post_layernorm",
          .connector_out = "model.connector.modality_projection.proj"};
}

Vision read_idefics3_vision(const Checkpoint& checkpoint) {
  const Settings& general = checkpoint.general();
  const Settings settings = general.object("vision_config");
  seeing::TowerShape tower = read_tower(
      checkpoint, "num_hidden_layers", "num_attention_heads",
      {.width = 1152, .layers = 12, .heads = 16, .feed_forward = 3072, .patch_side = 32, .names = siglip_names()});
  tower.epsilon = static_cast<float>(settings.positive("layer_norm_eps", 1e-6));
  tower.places_side = settings.size("image_size", 224) / tower.patch_side;
  tower.merged_side = general.size("scale_factor", 2);
  if (tower.places_side == 0 || tower.places_side % tower.merged_side != 0)
    general.refuse("scale_factor", fmt::format("a divisor of a tile's {} patches a side", tower.places_side));

  const auto [processor, filter] =
      ProcessorSettings::read(checkpoint, {seeing::Filter::Lanczos, {0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}}, tower);
  const Tiler tiler{.longest = processor.object("size").size("longest_edge", 4 * 364),
                    .side = processor.object("max_image_size").size("longest_edge", 364),
                    .splits = processor.flag("do_image_splitting", true),
                    .filter = filter};
  if (tiler.longest > kLongestSide) processor.refuse("size", fmt::format("at most {} a side", kLongestSide));
  if (tiler.side / tower.patch_side != tower.places_side || tiler.side > kLongestSide)
    processor.refuse("max_image_size", fmt::format("the tower's {} a side", tower.places_side * tower.patch_side));
  tower.most_tiles = tiler({1, 1}, Detail::High).tiles();
  return {.tower = std::move(tower),
          .token = general.size("image_token_id", 128257),
          .tiling = tiler,
          .text = text_of_tiles};
}

std::unique_ptr<LanguageModel> load_idefics3(const Checkpoint& checkpoint, const Destination& destination) {
  if (checkpoint.gguf() != nullptr) checkpoint.general().refuse("architecture", "llama: GGUF files hold no tower");
  const Settings settings = checkpoint.settings();
  if (settings.text("model_type", "llama") != "llama") settings.refuse("model_type", R"("llama")");
  TransformerConfig config = TransformerConfig::read(checkpoint, {});
  config.prefix = "model.text_model.";
  return load_transformer(config, checkpoint, destination);
}

}  // namespace

Architecture idefics3_architecture() {
  return {.names = {"idefics3"}, .load = load_idefics3, .read_vision = read_idefics3_vision};
}

}  // namespace spate::hub
