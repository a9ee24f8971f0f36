#include "spate/hub/models/whisper/weights.hpp"

#include <fmt/format.h>

#include "spate/kernels/listening/decoding.hpp"

namespace spate::hub::whisper {
namespace {

using hearing::Dense;
using hearing::Loader;

/// Some of an attention's projections as one layer. That of the keys has no bias.
Dense joined(Loader& loader, const std::string& module, std::string_view parts, uint32_t width) {
  std::vector<std::string> names;
  std::vector<float> bias;
  for (const char part : parts) {
    names.push_back(fmt::format("{}.{}_proj.weight", module, part));
    bias.append_range(part == 'k' ? std::vector<float>(width)
                                  : loader.numbers(fmt::format("{}.{}_proj.bias", module, part), {width}));
  }
  return {.weights = loader.stack(names, {width, width}),
          .bias = loader.upload("a bias of " + module, bias),
          .outputs = static_cast<uint32_t>(bias.size()),
          .inputs = width};
}

Block load_block(Loader& loader, const std::string& name, uint32_t width, uint32_t hidden, bool crosses) {
  Block block{.self = {.norm = loader.norm(name + "self_attn_layer_norm", width),
                       .qkv = joined(loader, name + "self_attn", "qkv", width),
                       .out = loader.dense(name + "self_attn.out_proj", {width, width})},
              .feed_forward = {.norm = loader.norm(name + "final_layer_norm", width),
                               .up = loader.dense(name + "fc1", {hidden, width}),
                               .down = loader.dense(name + "fc2", {width, hidden})}};
  if (crosses) {
    block.cross = {.norm = loader.norm(name + "encoder_attn_layer_norm", width),
                   .q = joined(loader, name + "encoder_attn", "q", width),
                   .kv = joined(loader, name + "encoder_attn", "kv", width),
                   .out = loader.dense(name + "encoder_attn.out_proj", {width, width})};
  }
  return block;
}

Stack load_stack(Loader& loader, const Config& config, bool decodes) {
  const std::string name = decodes ? "model.decoder." : "model.encoder.";
  const StackShape& shape = decodes ? config.decoder : config.encoder;
  const uint32_t positions = decodes ? config.positions : kRows;
  Stack stack{
      .positions = loader.upload_exactly(loader.numbers(name + "embed_positions.weight", {positions, config.width})),
      .last_norm = loader.norm(name + "layer_norm", config.width)};
  for (uint32_t i = 0; i < shape.layers; ++i) {
    stack.blocks.push_back(
        load_block(loader, fmt::format("{}layers.{}.", name, i), config.width, shape.hidden, decodes));
  }
  return stack;
}

std::vector<uint32_t> marks_of(const Config& config) {
  std::vector<uint32_t> marks(config.vocabulary, kernels::kNoLanguage);
  for (const auto& [code, token] : config.tokens.languages) marks[token] = 0;
  const auto mark = [&](const std::vector<Token>& tokens, uint32_t bit) {
    for (const Token token : tokens) {
      if (token < marks.size()) marks[token] |= bit;
    }
  };
  mark(config.tokens.suppressed, kernels::kSuppressed);
  mark(config.tokens.suppressed_first, kernels::kSuppressedFirst);
  return marks;
}

}  // namespace

Weights::Weights(Loader& loader, const Config& config, uint64_t view_bytes)
    : first_convolution(loader.dense("model.encoder.conv1", {config.width, config.features.mels, 3})),
      second_convolution(loader.dense("model.encoder.conv2", {config.width, config.width, 3})),
      encoder(load_stack(loader, config, false)),
      embedding(loader.pieces("model.decoder.embed_tokens.weight", config.vocabulary, config.width, view_bytes)),
      decoder(load_stack(loader, config, true)),
      head(config.tied ? embedding : loader.pieces("proj_out.weight", config.vocabulary, config.width, view_bytes)),
      marks(loader.upload_exactly(marks_of(config))),
      filters(hearing::make_mel_filters(loader, config.features)) {
  // Some files hold a copy of a tied head.
  loader.refuse_unread("proj_out.weight");
}

}  // namespace spate::hub::whisper
