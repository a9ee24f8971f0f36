#include "spate/hub/models/parakeet/config.hpp"

#include <bit>

#include <fmt/format.h>

#include "spate/hub/models/listener.hpp"

namespace spate::hub::parakeet {
namespace {

uint32_t odd_size(const Settings& settings, std::string_view key, uint32_t fallback) {
  const uint32_t size = settings.size(key, fallback);
  if (size % 2 == 0) settings.refuse(key, "odd");
  return size;
}

hearing::MelSettings read_features(const Settings& settings, uint32_t mels) {
  // So that the transform needs no scratch memory.
  constexpr uint32_t kLargestFrame = 1024;
  const uint32_t frame = hearing::size_in_units(settings, "n_fft", 512, 2);
  if (frame > kLargestFrame) settings.refuse("n_fft", fmt::format("at most {}", kLargestFrame));
  const uint32_t window = settings.size("win_length", 400);
  if (window < 2 || window > frame) settings.refuse("win_length", fmt::format("from 2 to n_fft, {}", frame));
  return {.mels = mels,
          .frame = frame,
          .window = window,
          .centring = kernels::Centring::Zeros,
          .emphasis = static_cast<float>(settings.fraction("preemphasis", settings.is_null("preemphasis") ? 0 : 0.97)),
          .scaling = kernels::MelScaling::Standard};
}

}  // namespace

Config::Config(const Checkpoint& checkpoint) {
  const Settings& general = checkpoint.general();
  const Settings settings = general.object("encoder_config");
  hearing::require(settings, "hidden_act", "silu");
  hearing::require(settings, "subsampling_conv_stride", 2);
  heads = settings.size("num_attention_heads", 8);
  width = hearing::size_in_units(settings, "hidden_size", 1024, 4 * heads);
  layers = settings.size("num_hidden_layers", 24);
  hidden = settings.size("intermediate_size", 4096);
  taps = odd_size(settings, "conv_kernel_size", 9);
  linear_biases = settings.flag("attention_bias", true);
  convolution_biases = settings.flag("convolution_bias", true);
  scales_input = settings.flag("scale_input", true);

  reduction = settings.size("subsampling_factor", 8);
  if (reduction < 2 || !std::has_single_bit(reduction)) settings.refuse("subsampling_factor", "a power of two above 1");
  subsampling_channels = hearing::size_in_units(settings, "subsampling_conv_channels", 256, 4);
  subsampling_taps = odd_size(settings, "subsampling_conv_kernel_size", 3);

  vocabulary = general.size("vocab_size", 1025);
  blank = general.is_zero("pad_token_id") ? 0 : general.size("pad_token_id", 1024);
  if (blank >= vocabulary) general.refuse("pad_token_id", fmt::format("the blank, one of {} tokens", vocabulary));
  const uint32_t mels = hearing::size_in_units(settings, "num_mel_bins", 80, reduction);
  features = read_features(hearing::feature_settings(checkpoint, mels), mels);
}

uint32_t Config::rows_of(size_t samples) const {
  return (static_cast<uint32_t>(samples / hearing::kHop) + reduction - 1) / reduction;
}

uint32_t Config::padded_rows_of(size_t samples) const {
  // One row at least, since the last frames read samples past the last hop.
  return (rows_of(samples) + std::max(taps / 2, 1U) + kRowUnit - 1) / kRowUnit * kRowUnit;
}

uint32_t Config::most_rows() const { return padded_rows_of(kLongestClip); }

}  // namespace spate::hub::parakeet
