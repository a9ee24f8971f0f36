#include "spate/hub/models/parakeet/network.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "spate/kernels/conformer/conformer.hpp"

namespace spate::hub::parakeet {
namespace {

using hearing::numbers_from;
using kernels::Activation;

constexpr size_t kMostPasses = 16;

uint32_t padded_count(uint32_t clips) { return clips <= 4 ? std::bit_ceil(clips) : (clips + 3) / 4 * 4; }

uint64_t all_rows(const Config& config, uint32_t clips) { return uint64_t{clips} * config.most_rows(); }

/// The numbers of a plane for each row of the encoder, after time and frequency have each shrunk by `factor`.
uint64_t plane_per_row(const Config& config, uint32_t factor) {
  return uint64_t{std::max(config.reduction / factor, 1U)} * (config.features.mels / factor) *
         config.subsampling_channels;
}

Memory allocate(Device& device, Scalar precision, const Config& config, uint32_t most_clips) {
  hearing::Arena arena(&device, precision);
  return {arena, config, most_clips};
}

}  // namespace

Memory::Memory(hearing::Arena& arena, const Config& config, uint32_t most_clips)
    : mel(arena, config.features, most_clips, config.most_rows() * config.reduction),
      plane(arena.numbers(config.most_rows() * plane_per_row(config, 2))),
      plane_between(arena.numbers(config.most_rows() * plane_per_row(config, std::min(config.reduction, 4U)))),
      subsampled(arena.numbers(all_rows(config, most_clips) * plane_per_row(config, config.reduction))),
      stream(arena, all_rows(config, most_clips), config.width),
      wide(arena.numbers(all_rows(config, most_clips) * std::max(3 * config.width, config.hidden))),
      narrow(arena.numbers(all_rows(config, most_clips) * config.width)),
      by_distance(arena.numbers(all_rows(config, most_clips) * config.heads * 2 * config.most_rows())),
      logits(arena.numbers(all_rows(config, most_clips) * config.logits_stride())),
      choices(arena.of<kernels::TokenChoice>(all_rows(config, most_clips))) {
  for (uint32_t i = 0; i < config.layers; ++i) distances.push_back(arena.numbers(all_rows(config, 2) * config.width));
}

Network::Network(Device& device, const Registry& registry, const Config& config, const Weights& weights,
                 Scalar precision, uint32_t most_clips)
    : device_(device),
      registry_(registry),
      config_(config),
      weights_(weights),
      precision_(precision),
      memory_(allocate(device, precision, config, most_clips)) {
  Recorder recorder(device_);
  for (size_t i = 0; i < weights.blocks.size(); ++i) {
    hearing::project(launch_into(recorder), weights.sinusoids, 2 * config.most_rows(),
                     weights.blocks[i].attention.distances, memory_.distances[i]);
  }
  recorder.finish().run();

  // A product's kernel depends on its size. Recording compiles it, and all blocks take the same ones.
  for (uint32_t rows = kRowUnit; rows <= config.most_rows(); rows += kRowUnit) {
    Recorder unused(device_);
    subsample(launch_into(unused), 0, rows);
    for (uint32_t clips = 1; clips <= most_clips; clips = padded_count(clips + 1)) {
      encode(launch_into(unused), {clips, rows}, std::span(weights.blocks).first(1));
    }
  }
}

Launch Network::launch_into(Recorder& recorder) const {
  return {.recorder = recorder, .registry = registry_, .dtype = std::string(name_of(precision_))};
}

/// A clip at a time, since the first plane is by far the largest activation.
void Network::subsample(const Launch& launch, uint32_t clip, uint32_t rows) const {
  kernels::PaddedClips own{.clips = memory_.mel.clips().slice(clip, 1), .rows = rows * config_.reduction};
  uint32_t bands = config_.features.mels;
  Buffer x = numbers_from(memory_.mel.features(), uint64_t{clip} * own.rows * bands, precision_);
  const Buffer result = numbers_from(memory_.subsampled, uint64_t{clip} * rows * weights_.input.inputs, precision_);
  for (const Halving& halving : weights_.halvings) {
    const bool first = own.reduction == 1;
    const Buffer& y = 2 * own.reduction == config_.reduction ? result : memory_.plane;
    kernels::halve_frames(launch, {.x = x,
                                   .weights = halving.weights,
                                   .bias = halving.bias,
                                   .y = first ? y : memory_.plane_between,
                                   .clip = own,
                                   .bands = bands,
                                   .channels = config_.subsampling_channels,
                                   .taps = config_.subsampling_taps,
                                   .one_input = first,
                                   .activation = first ? Activation::Relu : Activation::None});
    own.rows /= 2;
    own.reduction *= 2;
    bands /= 2;
    if (!first)
      hearing::project(launch, memory_.plane_between, own.rows * bands, halving.pointwise, y, Activation::Relu);
    x = y;
  }
}

void Network::encode(const Launch& launch, Bucket bucket, std::span<const Block> blocks) const {
  const uint32_t width = config_.width;
  const uint32_t rows = bucket.clips * bucket.rows;
  const kernels::PaddedClips frames{
      .clips = memory_.mel.clips().slice(0, bucket.clips), .rows = bucket.rows, .reduction = config_.reduction};
  const hearing::Stream stream(launch, memory_.stream, rows, width);
  const Buffer& wide = memory_.wide;
  const Buffer& narrow = memory_.narrow;
  const uint64_t first_distance = uint64_t{config_.most_rows() - bucket.rows} * width;

  launch.recorder.zero(stream.x());
  stream.join(memory_.subsampled, weights_.input,
              {.norm = blocks[0].first.norm, .scale = config_.scales_input ? std::sqrt(static_cast<float>(width)) : 1});
  for (size_t i = 0; i < blocks.size(); ++i) {
    const auto& [first, attention, convolution, second, norm] = blocks[i];
    stream.feed_forward(first, wide, Activation::Silu, {.norm = attention.norm, .scale = 0.5F});

    stream.branch(attention.qkv, wide);
    kernels::relative_attention(launch, {.projected = wide,
                                         .distances = numbers_from(memory_.distances[i], first_distance, precision_),
                                         .shift = attention.shift,
                                         .by_distance = memory_.by_distance,
                                         .y = narrow,
                                         .frames = frames,
                                         .heads = config_.heads,
                                         .head_size = width / config_.heads});
    stream.join(narrow, attention.out, {.norm = convolution.norm});

    // With zeros between them, the clips can be convolved as one.
    stream.branch(convolution.gated, wide);
    kernels::clear_padding(launch, wide, frames, 2 * width);
    kernels::gated_depthwise(launch, {.x = wide,
                                      .weights = convolution.depthwise,
                                      .gain = convolution.gain,
                                      .shift = convolution.shift,
                                      .y = narrow,
                                      .frames = rows,
                                      .channels = width,
                                      .taps = config_.taps,
                                      .norm = kernels::ChannelNorm::Affine});
    stream.join(narrow, convolution.out, {.norm = second.norm});

    const bool last = i + 1 == blocks.size();
    stream.feed_forward(
        second, wide, Activation::Silu,
        {.norm = last ? norm : blocks[i + 1].first.norm, .inner = last ? hearing::Norm() : norm, .scale = 0.5F});
  }

  const uint32_t stride = config_.logits_stride();
  stream.branch(weights_.head, {memory_.logits, stride});
  kernels::likeliest_token(launch,
                           {.logits = memory_.logits, .rows = rows, .vocabulary = config_.vocabulary, .stride = stride},
                           memory_.choices);
}

Network::Pass& Network::pass_for(Bucket bucket) {
  if (const auto found = std::ranges::find(passes_, bucket, &Pass::bucket); found != passes_.end()) {
    passes_.splice(passes_.begin(), passes_, found);
    return passes_.front();
  }
  if (passes_.size() == kMostPasses) passes_.pop_back();
  Recorder recorder(device_);
  const Launch launch = launch_into(recorder);
  memory_.mel.record(launch, weights_.filters, bucket.clips, bucket.rows * config_.reduction);
  for (uint32_t clip = 0; clip < bucket.clips; ++clip) subsample(launch, clip, bucket.rows);
  encode(launch, bucket, weights_.blocks);
  const Readback choices = recorder.read(memory_.choices.slice(0, uint64_t{bucket.clips} * bucket.rows));
  return passes_.emplace_front(bucket, recorder.finish(), choices);
}

Bucket Network::bucket_for(std::span<const std::vector<float>> clips) const {
  size_t longest = 0;
  for (const std::vector<float>& clip : clips) longest = std::max(longest, clip.size());
  return {.clips = padded_count(static_cast<uint32_t>(clips.size())), .rows = config_.padded_rows_of(longest)};
}

void Network::take(std::span<const std::vector<float>> clips) {
  bucket_ = bucket_for(clips);
  lengths_.clear();
  std::vector<kernels::Clip> places(bucket_.clips);
  for (size_t i = 0; i < clips.size(); ++i) {
    lengths_.push_back(clips[i].size());
    places[i].frames = static_cast<uint32_t>(clips[i].size() / hearing::kHop);
  }
  memory_.mel.upload(device_, clips, std::move(places));
}

std::vector<std::vector<kernels::TokenChoice>> Network::run() {
  Pass& pass = pass_for(bucket_);
  pass.recording.run();

  std::vector<kernels::TokenChoice> all(size_t{bucket_.clips} * bucket_.rows);
  const std::span<const std::byte> bytes = pass.recording.result(pass.choices);
  std::memcpy(all.data(), bytes.data(), bytes.size());
  std::vector<std::vector<kernels::TokenChoice>> paths;
  paths.reserve(lengths_.size());
  for (size_t i = 0; i < lengths_.size(); ++i) {
    paths.emplace_back(std::from_range, std::span(all).subspan(i * bucket_.rows, config_.rows_of(lengths_[i])));
  }
  return paths;
}

}  // namespace spate::hub::parakeet
