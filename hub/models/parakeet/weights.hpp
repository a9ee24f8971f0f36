#pragma once

#include <vector>

#include "spate/hub/models/parakeet/config.hpp"

namespace spate::hub::parakeet {

/// One halving of time and frequency.
struct Halving {
  Buffer weights;  ///< [taps, taps, channels]
  Buffer bias;
  hearing::Dense pointwise;  ///< The first has none.
};

struct Attention {
  hearing::Norm norm;
  hearing::Dense qkv;  ///< The queries' bias includes the one for content.
  hearing::Dense distances;
  BufferOf<float> shift;  ///< From the bias for content to the one for position.
  hearing::Dense out;
};

struct Convolution {
  hearing::Norm norm;
  hearing::Dense gated;
  Buffer depthwise;
  Buffer gain;  ///< These two stand for the depthwise bias and the batch norm.
  Buffer shift;
  hearing::Dense out;
};

struct Block {
  hearing::FeedForward first;
  Attention attention;
  Convolution convolution;
  hearing::FeedForward second;
  hearing::Norm norm;
};

struct Weights {
  Weights(hearing::Loader& loader, const Config& config);

  std::vector<Halving> halvings;
  hearing::Dense input;  ///< Its inputs are [bands, channels].
  std::vector<Block> blocks;
  hearing::Dense head;
  Buffer sinusoids;  ///< [2 * most_rows, width]: row r is for the distance `most_rows - 1 - r`.
  kernels::MelFilters filters;
};

}  // namespace spate::hub::parakeet
