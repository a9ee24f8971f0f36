#include "spate/hub/models/vision.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {
namespace {

/// `transformers` 5 keeps them inside the whole processor's.
Settings image_processor_of(const std::filesystem::path& folder) {
  if (const std::filesystem::path whole = folder / "processor_config.json"; std::filesystem::exists(whole)) {
    const Settings settings = Settings::read(whole);
    if (settings.has("image_processor")) return settings.object("image_processor");
  }
  const std::filesystem::path own = folder / "preprocessor_config.json";
  if (!std::filesystem::exists(own)) fail("{} is missing, which says how pictures are resized", own.string());
  return Settings::read(own);
}

/// They are numbered as Pillow's.
seeing::Filter filter_of(const Settings& settings, seeing::Filter fallback) {
  if (!settings.has("resample")) return fallback;
  if (settings.equals("resample", 1)) return seeing::Filter::Lanczos;
  if (settings.equals("resample", 2)) return seeing::Filter::Bilinear;
  if (settings.equals("resample", 3)) return seeing::Filter::Bicubic;
  settings.refuse("resample", "1, 2 or 3: Lanczos, bilinear or bicubic");
}

}  // namespace

seeing::Size Vision::tokens_of_tile(const seeing::Tiling& tiled) const {
  const uint32_t side = tower.patch_side * tower.merged_side;
  return {tiled.tile.width / side, tiled.tile.height / side};
}

ProcessorSettings ProcessorSettings::read(const Checkpoint& checkpoint, const Defaults& defaults,
                                          seeing::TowerShape& tower) {
  const Settings settings = image_processor_of(checkpoint.path());
  if (!settings.flag("do_resize", true)) settings.refuse("do_resize", "true");
  const double factor = settings.flag("do_rescale", true) ? settings.positive("rescale_factor", 1.0 / 255) : 1;
  const bool normalises = settings.flag("do_normalize", true);
  const std::vector<double> mean = settings.numbers("image_mean", defaults.mean);
  const std::vector<double> deviation = settings.numbers("image_std", defaults.deviation);
  for (size_t i = 0; i < 3; ++i) {
    if (deviation[i] <= 0) settings.refuse("image_std", "above 0");
    tower.mean.at(i) = static_cast<float>((normalises ? mean[i] : 0) / factor);
    tower.deviation.at(i) = static_cast<float>((normalises ? deviation[i] : 1) / factor);
  }
  return {settings, filter_of(settings, defaults.filter)};
}

seeing::TowerShape read_tower(const Checkpoint& checkpoint, std::string_view layers_key, std::string_view heads_key,
                              seeing::TowerShape defaults) {
  constexpr uint32_t kLargestPatch = 256;
  const Settings settings = checkpoint.general().object("vision_config");
  seeing::TowerShape tower = std::move(defaults);
  tower.width = settings.size("hidden_size", tower.width);
  tower.layers = settings.size(layers_key, tower.layers);
  tower.heads = settings.size(heads_key, tower.heads);
  tower.feed_forward = settings.size("intermediate_size", tower.feed_forward);
  tower.patch_side = settings.size("patch_size", tower.patch_side);
  tower.output_width = checkpoint.settings().size("hidden_size");
  if (tower.width % (4 * tower.heads) != 0)
    settings.refuse(heads_key, fmt::format("one that shares the width of {} out in multiples of 4", tower.width));
  if (tower.patch_side > kLargestPatch) settings.refuse("patch_size", fmt::format("at most {}", kLargestPatch));
  const std::string activation = settings.text("hidden_act", "gelu_pytorch_tanh");
  if (activation != "gelu_pytorch_tanh" && activation != "gelu")
    settings.refuse("hidden_act", R"("gelu_pytorch_tanh" or "gelu")");
  tower.activation = activation == "gelu" ? kernels::Activation::Gelu : kernels::Activation::GeluTanh;
  return tower;
}

}  // namespace spate::hub
