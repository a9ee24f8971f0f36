#include "spate/hub/layers/seeing/tower_weights.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/layers/rotary.hpp"

namespace spate::hub::seeing {
namespace {

using hearing::Dense;
using hearing::Loader;

/// The frames of a still picture are the same, so their weights add up.
Dense load_patches(Loader& load, const TowerShape& shape) {
  const std::string& module = shape.names.patches;
  const size_t plane = size_t{shape.patch_side} * shape.patch_side;
  const std::vector<float> stored =
      load.numbers(module + ".weight", {shape.width, 3, shape.frames, shape.patch_side, shape.patch_side});
  std::vector<float> sums(stored.size() / shape.frames);
  for (size_t i = 0; i < stored.size(); ++i) sums[(i / plane / shape.frames * plane) + (i % plane)] += stored[i];
  return {.weights = load.upload(module + ".weight", sums),
          .bias = load.stack({module + ".bias"}, {shape.width}),
          .outputs = shape.width,
          .inputs = shape.patch_numbers()};
}

Dense load_attention_in(Loader& load, const TowerShape& shape, const std::string& layer, bool by_head) {
  const uint64_t rows = uint64_t{3} * shape.width / shape.names.attention_in.size();
  const auto stacked = [&](const char* ending, uint64_t columns) {
    std::vector<std::string> names = shape.names.attention_in;
    for (std::string& name : names) name = fmt::format("{}{}{}", layer, name, ending);
    if (!by_head) return load.stack(names, {rows, columns});
    std::vector<float> stored;
    for (const std::string& name : names) stored.append_range(load.numbers(name, {rows, columns}));
    std::vector<float> sorted;
    sorted.reserve(stored.size());
    const size_t run = shape.head_size() * columns;
    for (size_t i = 0; i < size_t{3} * shape.heads; ++i)
      sorted.append_range(std::span(stored).subspan(((i % 3 * shape.heads) + (i / 3)) * run, run));
    return load.upload(names[0], sorted);
  };
  return {.weights = stacked(".weight", shape.width),
          .bias = stacked(".bias", 1),
          .outputs = 3 * shape.width,
          .inputs = shape.width};
}

}  // namespace

TowerWeights TowerWeights::load(const TowerShape& shape, const Tensors& tensors, WeightSpace& space, Scalar precision,
                                bool by_head) {
  const TowerNames& names = shape.names;
  const uint32_t width = shape.width;
  const auto layer_name = [&](uint32_t index) { return fmt::format("{}.{}.", names.layers, index); };
  if (tensors.find(layer_name(shape.layers) + names.attention_norm + ".weight") != nullptr)
    fail("the vision tower's weights have more layers than the {} of config.json", shape.layers);

  Loader load(tensors, space, precision);
  TowerWeights weights{.patches = load_patches(load, shape),
                       .places = load.upload_exactly(load.numbers(
                           names.places + ".weight", {uint64_t{shape.places_side} * shape.places_side, width}))};
  if (shape.rotary_theta > 0) {
    weights.frequencies =
        load.upload_exactly(rotary_frequencies({.pairs = shape.head_size() / 4, .theta = shape.rotary_theta}));
  }
  for (uint32_t i = 0; i < shape.layers; ++i) {
    const std::string layer = layer_name(i);
    weights.layers.push_back({.attention_norm = load.norm(layer + names.attention_norm, width),
                              // The order changes no size, and sorting would read every matrix.
                              .attention_in = load_attention_in(load, shape, layer, by_head && !space.only_measures()),
                              .attention_out = load.dense(layer + names.attention_out, {width, width}),
                              .feed_forward = {.norm = load.norm(layer + names.feed_forward_norm, width),
                                               .up = load.dense(layer + names.up, {shape.feed_forward, width}),
                                               .down = load.dense(layer + names.down, {width, shape.feed_forward})}});
  }
  weights.last_norm = load.norm(names.last_norm, width);
  const uint64_t merged = uint64_t{width} * shape.merged_patches();
  const bool has_hidden = !names.connector_hidden.empty();
  if (has_hidden) weights.connector.push_back(load.dense(names.connector_hidden, {merged, merged}));
  weights.connector.push_back(load.dense(names.connector_out, {shape.output_width, merged}, has_hidden));
  return weights;
}

}  // namespace spate::hub::seeing
