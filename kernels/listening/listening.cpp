#include "spate/kernels/listening/listening.hpp"

#include <cmath>
#include <vector>

#include "listening_kernels.hpp"
#include "spate/kernels/listening/detail/checks.hpp"

namespace spate::kernels {

void mel_features(const Launch& launch, const MelArguments& arguments) {
  const MixedChecker check("mel_features", launch);
  const MelFilters& filters = arguments.filters;
  const BufferOf<Clip>& clips = arguments.frames.clips;
  const uint32_t count = arguments.frames.count();
  const uint32_t kept = arguments.frames.rows;
  const uint32_t mels = filters.mels;
  check.sizes({{"clips", count}, {"rows", kept}, {"mels", mels}});
  const uint32_t length = kept * filters.framing.hop;
  const uint32_t frames = filters.framing.frames_in(length);
  const uint32_t bins = filters.framing.bins();
  const auto signal = check.typed("signal", arguments.signal, {.rows = count, .columns = length});
  const auto spectrum = check.typed("spectrum", arguments.spectrum, {count, bins, 2 * frames});
  const auto levels = check.typed("levels", arguments.levels, {count, mels, frames});
  const auto statistics = check.typed("statistics", arguments.statistics, {count, mels, 3});
  const bool by_peak = filters.scaling == MelScaling::ByPeak;

  const Launch in_f32{.recorder = launch.recorder, .registry = launch.registry, .dtype = "f32"};
  audio::pad_clips(in_f32, {.samples = arguments.samples,
                            .clips = clips,
                            .signal = signal,
                            .count = count,
                            .length = length,
                            .emphasis = filters.emphasis});
  stft(in_f32, {.signal = signal, .spectrum = spectrum, .batch = count, .samples = length, .framing = filters.framing});
  audio::log_mel(in_f32, {.spectrum = spectrum,
                          .filters = check.typed("weights", filters.weights, {.rows = mels, .columns = bins}),
                          .bands = check.typed("bands", filters.bands, {.rows = mels, .columns = 2}),
                          .levels = levels,
                          .count = count,
                          .bins = bins,
                          .mels = mels,
                          .frames = frames,
                          .least = by_peak ? 1e-10F : 0.0F,
                          .added = by_peak ? 0.0F : 0x1p-24F});
  audio::mel_statistics(
      in_f32,
      {.levels = levels, .clips = clips, .statistics = statistics, .count = count, .mels = mels, .frames = frames});
  audio::mel_features(launch, {.levels = levels,
                               .statistics = statistics,
                               .clips = clips,
                               .features = check.numbers("features", arguments.features, {count, kept, mels}),
                               .count = count,
                               .mels = mels,
                               .frames = frames,
                               .kept = kept,
                               .by_peak = by_peak ? 1U : 0U});
}

void add_layer_norm(const Launch& launch, const AddLayerNormArguments& arguments) {
  const MixedChecker check("add_layer_norm", launch);
  const uint32_t rows = arguments.rows;
  const uint32_t width = arguments.width;
  check.sizes({{"rows", rows}});
  check.multiple("the width", width, 4);
  const Extent all{.rows = rows, .columns = width};
  const Extent of_norm{.rows = 2, .columns = width};
  BufferOf<float> sums;
  if (arguments.splits > 0) sums = check.typed("sums", arguments.sums, {arguments.splits, rows, width});
  ml::add_layer_norm(launch, {.sums = sums,
                              .bias = check.optional("bias", arguments.bias, width),
                              .inner = arguments.inner ? check.typed("inner", arguments.inner, of_norm) : none,
                              .norm = check.typed("norm", arguments.norm, of_norm),
                              .x = check.typed("x", arguments.x, all),
                              .y = check.numbers("y", arguments.y, all),
                              .rows = rows,
                              .width = width,
                              .splits = arguments.splits,
                              .has_bias = arguments.bias ? 1U : 0U,
                              .has_inner = arguments.inner ? 1U : 0U,
                              .scale = arguments.scale,
                              .activation = uniform_of(arguments.activation),
                              .slope = 0.0F});
}

void halve_frames(const Launch& launch, const HalveFramesArguments& arguments) {
  const MixedChecker check("halve_frames", launch);
  const uint32_t times = arguments.clip.rows;
  const uint32_t bands = arguments.bands;
  const uint32_t channels = arguments.channels;
  check.sizes({{"taps", arguments.taps}});
  check.multiple("the count of rows", times, 2);
  check.multiple("the count of bands", bands, 2);
  check.multiple("the count of channels", channels, 4);
  ml::halve_frames(launch,
                   {.x = check.numbers("x", arguments.x, {times, bands, arguments.one_input ? 1 : channels}),
                    .weights = check.numbers("weights", arguments.weights, {arguments.taps, arguments.taps, channels}),
                    .bias = check.numbers("bias", arguments.bias, {.columns = channels}),
                    .y = check.numbers("y", arguments.y, {times / 2, bands / 2, channels}),
                    .clips = check.typed("the clip", arguments.clip.clips, {}),
                    .reduction = arguments.clip.reduction,
                    .times = times,
                    .bands = bands,
                    .channels = channels,
                    .taps = arguments.taps,
                    .one_input = arguments.one_input ? 1U : 0U,
                    .activation = uniform_of(arguments.activation),
                    .slope = 0.0F});
}

void clear_padding(const Launch& launch, const Buffer& x, const PaddedClips& frames, uint32_t width) {
  const MixedChecker check("clear_padding", launch);
  check.sizes({{"clips", frames.count()}, {"rows", frames.rows}});
  check.multiple("the width", width, 4);
  ml::clear_padding(launch, {.x = check.numbers("x", x, {frames.count(), frames.rows, width}),
                             .clips = frames.clips,
                             .reduction = frames.reduction,
                             .count = frames.count(),
                             .frames = frames.rows,
                             .width = width});
}

void relative_attention(const Launch& launch, const RelativeAttentionArguments& arguments) {
  const MixedChecker check("relative_attention", launch);
  const PaddedClips& frames = arguments.frames;
  check.sizes({{"clips", frames.count()}, {"rows", frames.rows}, {"heads", arguments.heads}});
  check.multiple("a head's size", arguments.head_size, 4);
  const uint32_t width = arguments.heads * arguments.head_size;
  const uint32_t heads = frames.count() * arguments.heads;
  const Buffer projected = check.numbers("projected", arguments.projected, {frames.count(), frames.rows, 3 * width});
  const Buffer by_distance = check.numbers("by_distance", arguments.by_distance, {heads, frames.rows, 2 * frames.rows});
  const auto from_part = [&](uint64_t part) {
    const uint64_t skipped = part * width * bytes_of(check.scalar());
    return projected.view(skipped, projected.bytes() - skipped);
  };

  ml::distance_scores(in_any_variant(launch),
                      {.q = projected,
                       .shift = check.typed("shift", arguments.shift, {.columns = width}),
                       .distances = check.numbers("distances", arguments.distances, {2, frames.rows, width}),
                       .by_distance = by_distance,
                       .heads = heads,
                       .queries = frames.rows,
                       .width = arguments.head_size,
                       .clip_heads = arguments.heads});
  // By name, as it uses few of the parameters that it inherits.
  const std::vector<Argument> named{{"q", projected},
                                    {"k", from_part(1)},
                                    {"v", from_part(2)},
                                    {"y", check.numbers("y", arguments.y, {frames.count(), frames.rows, width})},
                                    {"by_distance", by_distance},
                                    {"clips", frames.clips},
                                    {"reduction", frames.reduction},
                                    {"heads", heads},
                                    {"kv_heads", heads},
                                    {"clip_heads", arguments.heads},
                                    {"queries", frames.rows},
                                    {"width", arguments.head_size},
                                    {"scale", 1 / std::sqrt(static_cast<float>(arguments.head_size))}};
  spate::launch(launch, "ml", "relative_attention", named);
}

}  // namespace spate::kernels
