#include "spate/hub/models/qwen3_5/tower.hpp"

#include <algorithm>
#include <cmath>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {
namespace {

/// Brings a picture to whole tokens, and its area within the bounds.
struct Fitter {
  seeing::Tiling operator()(seeing::Size size, Detail detail) const {
    constexpr uint64_t kMostRatio = 200;
    constexpr double kLowDetailArea = 512 * 512;
    if (std::max(size.width, size.height) > kMostRatio * std::min(size.width, size.height)) {
      fail("it is {} x {} pixels, and the model takes none with one side over {} times the other", size.width,
           size.height, kMostRatio);
    }
    const double most = detail == Detail::Low ? std::min(most_area, kLowDetailArea) : most_area;
    const double least = std::min(least_area, most);
    const auto area = static_cast<double>(size.area());
    const auto in_units = [&](const auto& units_of) {
      return seeing::Size{static_cast<uint32_t>(units_of(size.width)) * unit,
                          static_cast<uint32_t>(units_of(size.height)) * unit};
    };
    // Halves go to the even side.
    seeing::Size fitted = in_units([&](double side) { return std::nearbyint(side / unit); });
    if (static_cast<double>(fitted.area()) > most) {
      fitted = in_units([&](double side) { return std::max(std::floor(side / std::sqrt(area / most) / unit), 1.0); });
    } else if (static_cast<double>(fitted.area()) < least) {
      fitted = in_units([&](double side) { return std::ceil(side * std::sqrt(least / area) / unit); });
    }
    return {.sizes = {fitted}, .tile = fitted, .filter = filter};
  }

  uint32_t unit;
  double least_area;
  double most_area;
  seeing::Filter filter;
};

seeing::TowerNames qwen_tower_names() {
  const std::string tower = "model.visual.";
  return {.patches = tower + "patch_embed.proj",
          .places = tower + "pos_embed",
          .layers = tower + "blocks",
          .attention_norm = "norm1",
          .attention_in = {"attn.qkv"},
          .attention_out = "attn.proj",
          .feed_forward_norm = "norm2",
          .up = "mlp.linear_fc1",
          .down = "mlp.linear_fc2",
          .last_norm = tower + "merger.norm",
          .connector_hidden = tower + "merger.linear_fc1",
          .connector_out = tower + "merger.linear_fc2"};
}

}  // namespace

Vision read_qwen3_5_vision(const Checkpoint& checkpoint) {
  constexpr uint32_t kMostMerged = 16;
  const Settings settings = checkpoint.general().object("vision_config");
  seeing::TowerShape tower = read_tower(
      checkpoint, "depth", "num_heads",
      {.width = 1152, .layers = 27, .heads = 16, .feed_forward = 4304, .patch_side = 16, .names = qwen_tower_names()});
  tower.frames = settings.size("temporal_patch_size", 2);
  tower.places_side = static_cast<uint32_t>(std::sqrt(settings.size("num_position_embeddings", 2304)));
  tower.rotary_theta = settings.object("rope_parameters").positive("rope_theta", 10000);
  tower.merged_side = settings.size("spatial_merge_size", 2);
  if (tower.merged_side > kMostMerged) settings.refuse("spatial_merge_size", fmt::format("at most {}", kMostMerged));

  const auto [processor, filter] = ProcessorSettings::read(
      checkpoint, {seeing::Filter::Bicubic, {0.48145466, 0.4578275, 0.40821073}, {0.26862954, 0.26130258, 0.27577711}},
      tower);
  if (processor.size("patch_size", 14) != tower.patch_side)
    processor.refuse("patch_size", fmt::format("the tower's {}", tower.patch_side));
  if (processor.size("merge_size", 2) != tower.merged_side)
    processor.refuse("merge_size", fmt::format("the tower's {}", tower.merged_side));
  // Despite their names, the edges are areas.
  const Settings size = processor.object("size");
  const Fitter fitter{.unit = tower.patch_side * tower.merged_side,
                      .least_area = 1.0 * processor.size("min_pixels", size.size("shortest_edge", 56 * 56)),
                      .most_area = processor.positive("max_pixels", size.positive("longest_edge", 28 * 28 * 1280)),
                      .filter = filter};
  return {.tower = std::move(tower),
          .token = checkpoint.general().size("image_token_id", 248056),
          .tiling = fitter,
          .text = [](const seeing::Tiling&, const std::string& tile) { return tile; }};
}

}  // namespace spate::hub
