#pragma once

#include "spate/hub/layers/hearing/log_mel.hpp"
#include "spate/hub/models/checkpoint.hpp"
#include "spate/hub/text/token.hpp"

namespace spate::hub::parakeet {

/// Clips are padded to a multiple of this many rows.
inline constexpr uint32_t kRowUnit = 32;

struct Config {
  /// Throws an Error that names a setting that isn't supported, or doesn't agree with the others.
  explicit Config(const Checkpoint& checkpoint);

  uint32_t width = 0;
  uint32_t layers = 0;
  uint32_t heads = 0;
  uint32_t hidden = 0;
  uint32_t taps = 0;
  bool linear_biases = true;
  bool convolution_biases = true;
  bool scales_input = true;

  uint32_t reduction = 0;  ///< The encoder has a row for this many frames of features.
  uint32_t subsampling_channels = 0;
  uint32_t subsampling_taps = 0;

  uint32_t vocabulary = 0;
  Token blank = 0;
  hearing::MelSettings features;

  /// The rows that a clip of so many samples has.
  uint32_t rows_of(size_t samples) const;
  /// With padding, of which there is enough that no convolution reaches from one clip to the next.
  uint32_t padded_rows_of(size_t samples) const;
  uint32_t most_rows() const;
  uint32_t logits_stride() const { return (vocabulary + 7) / 8 * 8; }
};

}  // namespace spate::hub::parakeet
