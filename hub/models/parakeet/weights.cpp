#include "spate/hub/models/parakeet/weights.hpp"

#include <bit>
#include <cmath>

#include <fmt/format.h>

namespace spate::hub::parakeet {
namespace {

using hearing::Loader;

/// Transposes each of a tensor's matrices of that size.
Loader::Edit transposing(size_t rows, size_t columns) {
  return [=](const std::vector<float>& numbers) {
    std::vector<float> result(numbers.size());
    for (size_t start = 0; start < numbers.size(); start += rows * columns) {
      for (size_t row = 0; row < rows; ++row) {
        for (size_t column = 0; column < columns; ++column) {
          result[start + (column * rows) + row] = numbers[start + (row * columns) + column];
        }
      }
    }
    return result;
  };
}

std::vector<Halving> load_halvings(Loader& loader, const Config& config) {
  const uint32_t channels = config.subsampling_channels;
  const uint32_t taps = config.subsampling_taps;
  const auto module = [](int index) { return fmt::format("encoder.subsampling.layers.{}", index); };
  std::vector<Halving> halvings;
  for (int i = 0; i < std::countr_zero(config.reduction); ++i) {
    // The activations between them have numbers too.
    const int index = i == 0 ? 0 : (3 * i) - 1;
    const hearing::Dense own =
        loader.dense(module(index), {channels, taps, taps}, true, transposing(channels, size_t{taps} * taps));
    halvings.push_back({.weights = own.weights, .bias = own.bias});
    if (i > 0) halvings.back().pointwise = loader.dense(module(index + 1), {channels, channels});
  }
  return halvings;
}

hearing::Dense load_input(Loader& loader, const Config& config) {
  const uint64_t bands = config.features.mels / config.reduction;
  return loader.dense("encoder.subsampling.linear", {config.width, config.subsampling_channels * bands}, true,
                      transposing(config.subsampling_channels, bands));
}

hearing::FeedForward load_feed_forward(Loader& loader, const Config& config, const std::string& block, int number) {
  const std::string module = fmt::format("{}feed_forward{}", block, number);
  return {.norm = loader.norm(fmt::format("{}norm_feed_forward{}", block, number), config.width),
          .up = loader.dense(module + ".linear1", {config.hidden, config.width}, config.linear_biases),
          .down = loader.dense(module + ".linear2", {config.width, config.hidden}, config.linear_biases)};
}

Attention load_attention(Loader& loader, const Config& config, const std::string& block) {
  const uint32_t width = config.width;
  const std::string module = block + "self_attn.";
  const std::vector<float> for_content = loader.numbers(module + "bias_u", {config.heads, width / config.heads});
  std::vector<float> shift = loader.numbers(module + "bias_v", {config.heads, width / config.heads});
  std::vector<std::string> names;
  std::vector<float> bias;
  for (const char* part : {"q_proj", "k_proj", "v_proj"}) {
    names.push_back(module + part + ".weight");
    bias.append_range(config.linear_biases ? loader.numbers(module + part + ".bias", {width})
                                           : std::vector<float>(width));
  }
  for (uint32_t i = 0; i < width; ++i) {
    bias[i] += for_content[i];
    shift[i] -= for_content[i];
  }
  return {.norm = loader.norm(block + "norm_self_att", width),
          .qkv = {.weights = loader.stack(names, {width, width}),
                  .bias = loader.upload("a bias of " + block + "self_attn", bias),
                  .outputs = 3 * width,
                  .inputs = width},
          .distances = loader.dense(module + "relative_k_proj", {width, width}, false),
          .shift = loader.upload_exactly(shift),
          .out = loader.dense(module + "o_proj", {width, width}, config.linear_biases)};
}

Convolution load_convolution(Loader& loader, const Config& config, const std::string& block) {
  constexpr float kEpsilon = 1e-5F;
  const uint32_t width = config.width;
  const bool biased = config.convolution_biases;
  const std::string module = block + "conv.";
  const auto vector = [&](const char* name) { return loader.numbers(module + name, {width}); };
  std::vector<float> gain = vector("norm.weight");
  std::vector<float> shift = vector("norm.bias");
  const std::vector<float> mean = vector("norm.running_mean");
  const std::vector<float> variance = vector("norm.running_var");
  const std::vector<float> bias = biased ? vector("depthwise_conv.bias") : std::vector<float>(width);
  for (uint32_t i = 0; i < width; ++i) {
    gain[i] /= std::sqrt(variance[i] + kEpsilon);
    shift[i] += (bias[i] - mean[i]) * gain[i];
  }
  return {.norm = loader.norm(block + "norm_conv", width),
          .gated = loader.dense(module + "pointwise_conv1", {uint64_t{2} * width, width}, biased),
          .depthwise = loader.stack({module + "depthwise_conv.weight"}, {width, config.taps}),
          .gain = loader.upload("the gain of " + module + "norm", gain),
          .shift = loader.upload("the shift of " + module + "norm", shift),
          .out = loader.dense(module + "pointwise_conv2", {width, width}, biased)};
}

std::vector<Block> load_blocks(Loader& loader, const Config& config) {
  std::vector<Block> blocks;
  for (uint32_t i = 0; i < config.layers; ++i) {
    const std::string name = fmt::format("encoder.layers.{}.", i);
    blocks.push_back({.first = load_feed_forward(loader, config, name, 1),
                      .attention = load_attention(loader, config, name),
                      .convolution = load_convolution(loader, config, name),
                      .second = load_feed_forward(loader, config, name, 2),
                      .norm = loader.norm(name + "norm_out", config.width)});
  }
  return blocks;
}

std::vector<float> sinusoids_of(const Config& config) {
  constexpr double kBase = 10000;
  const size_t rows = size_t{2} * config.most_rows();
  std::vector<float> table(rows * config.width);
  for (uint32_t column = 0; column < config.width; column += 2) {
    const double frequency = std::pow(kBase, -static_cast<double>(column) / config.width);
    for (size_t row = 0; row < rows; ++row) {
      const double angle = (config.most_rows() - 1.0 - static_cast<double>(row)) * frequency;
      table[(row * config.width) + column] = static_cast<float>(std::sin(angle));
      table[(row * config.width) + column + 1] = static_cast<float>(std::cos(angle));
    }
  }
  return table;
}

}  // namespace

Weights::Weights(Loader& loader, const Config& config)
    : halvings(load_halvings(loader, config)),
      input(load_input(loader, config)),
      blocks(load_blocks(loader, config)),
      head(loader.dense("ctc_head", {config.vocabulary, config.width})),
      sinusoids(loader.upload("the table of distances", sinusoids_of(config))),
      filters(hearing::make_mel_filters(loader, config.features)) {
  loader.refuse_unread();
}

}  // namespace spate::hub::parakeet
