#include "spate/hub/models/whisper/network.hpp"

#include <algorithm>
#include <cstring>

#include "spate/kernels/conformer/conformer.hpp"

namespace spate::hub::whisper {
namespace {

using hearing::numbers_from;
using hearing::Stream;
using kernels::Activation;

uint64_t most_rows(uint32_t slots) { return std::max(kRows, slots * kPromptSpan); }

Memory allocate(Device& device, Scalar precision, const Config& config, uint32_t slots) {
  hearing::Arena arena(&device, precision);
  return {arena, config, slots};
}

}  // namespace

Memory::Memory(hearing::Arena& arena, const Config& config, uint32_t slots)
    : mel(arena, config.features, 1, kFrames),
      stream(arena, most_rows(slots), config.width),
      wide(arena.numbers(most_rows(slots) * std::max({6 * config.features.mels, 3 * config.width, config.encoder.hidden,
                                                      config.decoder.hidden}))),
      narrow(arena.numbers(2 * most_rows(slots) * config.width)),
      tokens(arena.of<uint32_t>(uint64_t{slots} * config.positions)),
      logits(arena.numbers(uint64_t{slots} * config.logits_stride())),
      choices(arena.of<kernels::TokenChoice>(uint64_t{2} * slots)) {
  for (uint32_t i = 0; i < config.decoder.layers; ++i) {
    heard.push_back(arena.numbers(uint64_t{slots} * kRows * 2 * config.width));
    said.push_back(arena.numbers(uint64_t{slots} * config.positions * 2 * config.width));
  }
}

Network::Network(Device& device, const Registry& registry, const Config& config, const Weights& weights,
                 Scalar precision, uint32_t slots)
    : device_(device),
      registry_(registry),
      config_(config),
      weights_(weights),
      precision_(precision),
      memory_(allocate(device, precision, config, slots)),
      encoder_(record_encoder()) {}

Launch Network::launch_into(Recorder& recorder) const {
  return {.recorder = recorder, .registry = registry_, .dtype = std::string(name_of(precision_))};
}

Recording Network::record_encoder() const {
  Recorder recorder(device_);
  const Launch launch = launch_into(recorder);
  const uint32_t width = config_.width;
  const Stack& stack = weights_.encoder;
  const Stream stream(launch, memory_.stream, kRows, width);
  const Buffer& wide = memory_.wide;
  const Buffer& narrow = memory_.narrow;

  memory_.mel.record(launch, weights_.filters, 1, kFrames);
  kernels::FrameWindows windows{.frames = kFrames, .taps = 3, .padding = 1};
  kernels::unfold_frames(
      launch, {.x = memory_.mel.features(), .y = wide, .channels = config_.features.mels, .windows = windows});
  hearing::project(launch, wide, kFrames, weights_.first_convolution, narrow, Activation::Gelu);
  windows.stride = 2;
  kernels::unfold_frames(launch, {.x = narrow, .y = wide, .channels = width, .windows = windows});
  recorder.copy(stack.positions, stream.x());
  stream.join(wide, weights_.second_convolution, {.norm = stack.norm_after(0), .activation = Activation::Gelu});

  for (size_t i = 0; i < stack.blocks.size(); ++i) {
    const Block& block = stack.blocks[i];
    stream.branch(block.self.qkv, wide);
    hearing::attend(launch, wide, narrow, kRows, width, config_.encoder.heads);
    stream.join(narrow, block.self.out, {.norm = block.feed_forward.norm});
    stream.feed_forward(block.feed_forward, wide, Activation::Gelu, {.norm = stack.norm_after(i + 1)});
  }
  return recorder.finish();
}

/// Turns the encoder's result into a slot's keys and values.
Recording Network::record_keeping(uint32_t slot) const {
  Recorder recorder(device_);
  const Launch launch = launch_into(recorder);
  const Stream stream(launch, memory_.stream, kRows, config_.width);
  const uint64_t first = uint64_t{slot} * kRows * 2 * config_.width;
  for (size_t i = 0; i < memory_.heard.size(); ++i) {
    stream.branch(weights_.decoder.blocks[i].cross.kv, numbers_from(memory_.heard[i], first, precision_));
  }
  return recorder.finish();
}

Network::Pass Network::record_decoder(uint32_t clips, uint32_t span) const {
  Recorder recorder(device_);
  const Launch launch = launch_into(recorder);
  Pass pass{.position = recorder.dynamic<uint32_t>()};
  const uint32_t width = config_.width;
  const uint32_t heads = config_.decoder.heads;
  const Stack& stack = weights_.decoder;
  const Stream stream(launch, memory_.stream, clips * span, width);
  const Buffer& wide = memory_.wide;
  const Buffer& narrow = memory_.narrow;
  const kernels::TokenRows own{
      .clips = clips, .span = span, .position = pass.position, .capacity = config_.positions, .width = width};
  kernels::TokenRows across = own;
  across.capacity = kRows;

  uint32_t first_token = 0;
  for (const hearing::Dense& piece : weights_.embedding) {
    kernels::embed_tokens(launch, own,
                          {.tokens = memory_.tokens,
                           .table = piece.weights,
                           .first_token = first_token,
                           .table_rows = piece.outputs,
                           .positions = stack.positions,
                           .x = stream.x()});
    first_token += piece.outputs;
  }
  stream.normalize(stack.norm_after(0));

  for (size_t i = 0; i < stack.blocks.size(); ++i) {
    const Block& block = stack.blocks[i];
    stream.branch(block.self.qkv, wide);
    kernels::append_keys(launch, own, wide, memory_.said[i]);
    kernels::token_attention(
        launch, own,
        {.q = wide, .q_stride = 3 * width, .cache = memory_.said[i], .y = narrow, .heads = heads, .causal = true});
    stream.join(narrow, block.self.out, {.norm = block.cross.norm});

    stream.branch(block.cross.q, wide);
    kernels::token_attention(launch, across,
                             {.q = wide, .q_stride = width, .cache = memory_.heard[i], .y = narrow, .heads = heads});
    stream.join(narrow, block.cross.out, {.norm = block.feed_forward.norm});
    stream.feed_forward(block.feed_forward, wide, Activation::Gelu, {.norm = stack.norm_after(i + 1)});
  }
  if (span == 1) choose(launch, stream, clips, pass);
  pass.recording = recorder.finish();
  return pass;
}

void Network::choose(const Launch& launch, const Stream& stream, uint32_t clips, Pass& pass) const {
  const uint32_t stride = config_.logits_stride();
  uint32_t first_token = 0;
  for (const hearing::Dense& piece : weights_.head) {
    stream.branch(piece, {numbers_from(memory_.logits, first_token, precision_), stride});
    first_token += piece.outputs;
  }
  for (Dynamic<uint32_t>* uniform : {&pass.start, &pass.first_free, &pass.detects, &pass.timed}) {
    *uniform = launch.recorder.dynamic<uint32_t>();
  }
  kernels::whisper_token(launch,
                         {.logits = memory_.logits, .rows = clips, .vocabulary = config_.vocabulary, .stride = stride},
                         {.marks = weights_.marks,
                          .tokens = memory_.tokens,
                          .choices = memory_.choices,
                          .capacity = config_.positions,
                          .end_token = config_.tokens.end,
                          .first_time = config_.tokens.first_time(),
                          .opening_times = config_.tokens.opening_times,
                          .position = pass.position,
                          .start = pass.start,
                          .first_free = pass.first_free,
                          .detects = pass.detects,
                          .timed = pass.timed});
  pass.choices = launch.recorder.read(memory_.choices.slice(0, uint64_t{2} * clips));
}

Network::Pass& Network::pass_of(uint32_t span) {
  const std::pair key(static_cast<uint32_t>(opening_.tokens.size()), span);
  if (!passes_.contains(key)) passes_.emplace(key, record_decoder(key.first, span));
  return passes_.at(key);
}

void Network::encode(uint32_t slot, const std::vector<float>& clip, uint32_t first_frame) {
  if (!keeping_.contains(slot)) keeping_.emplace(slot, record_keeping(slot));
  memory_.mel.upload(device_, std::span(&clip, 1), {{.frames = kFrames, .first_frame = first_frame}});
  encoder_.submit();
  keeping_.at(slot).run();
  encoder_.wait();
}

void Network::open(Opening opening) {
  std::vector<Token> all;
  for (std::vector<Token> own : opening.tokens) {
    own.resize(config_.positions);
    all.append_range(own);
  }
  device_.write(memory_.tokens, std::as_bytes(std::span(all)));
  opening_ = std::move(opening);
}

void Network::absorb(uint32_t position) {
  Pass& pass = pass_of(kPromptSpan);
  pass.recording.set(pass.position, position);
  pass.recording.run();
}

std::vector<kernels::TokenChoice> Network::step(uint32_t position) {
  Pass& pass = pass_of(1);
  pass.recording.set(pass.position, position);
  pass.recording.set(pass.start, opening_.start);
  pass.recording.set(pass.first_free, opening_.size());
  pass.recording.set(pass.detects, opening_.detects ? 1 : 0);
  pass.recording.set(pass.timed, opening_.timed ? 1 : 0);
  pass.recording.run();
  std::vector<kernels::TokenChoice> choices(2 * opening_.tokens.size());
  const std::span<const std::byte> bytes = pass.recording.result(pass.choices);
  std::memcpy(choices.data(), bytes.data(), bytes.size());
  return choices;
}

}  // namespace spate::hub::whisper
