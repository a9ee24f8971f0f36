#pragma once

#include <array>

#include "spate/hub/layers/hearing/loader.hpp"
#include "spate/kernels/common/activation.hpp"

namespace spate::hub::seeing {

/// Of the PyTorch modules. Those of a layer follow `layers`, its number and a dot.
struct TowerNames {
  std::string patches;
  std::string places;
  std::string layers;
  std::string attention_norm;
  std::vector<std::string> attention_in;  ///< The queries, keys and values as three, or as one.
  std::string attention_out;
  std::string feed_forward_norm;
  std::string up;
  std::string down;
  std::string last_norm;
  std::string connector_hidden;  ///< Empty when the connector is one matrix, with no bias.
  std::string connector_out;
};

/// A vision transformer, and the connector that makes each square of its patches one token of a language model.
struct TowerShape {
  uint32_t width = 0;
  uint32_t layers = 0;
  uint32_t heads = 0;
  uint32_t feed_forward = 0;
  kernels::Activation activation = kernels::Activation::GeluTanh;
  float epsilon = 1e-6F;
  uint32_t patch_side = 0;    ///< In pixels.
  uint32_t frames = 1;        ///< A patch spans this many, all of which show the one picture.
  uint32_t places_side = 0;   ///< Of the square table of learned places, in patches.
  double rotary_theta = 0;    ///< 0 when heads don't turn.
  uint32_t merged_side = 1;   ///< In patches.
  uint32_t output_width = 0;  ///< The language model's.
  /// The most of one picture, when each has `places_side` patches a side; 0 when a picture is one tile of any size.
  uint32_t most_tiles = 0;
  // Of a pixel's bytes.
  std::array<float, 3> mean{};
  std::array<float, 3> deviation{};
  TowerNames names;

  uint32_t head_size() const { return width / heads; }
  uint32_t patch_numbers() const { return 3 * patch_side * patch_side; }
  uint32_t merged_patches() const { return merged_side * merged_side; }
};

struct TowerWeights {
  struct Layer {
    hearing::Norm attention_norm;
    hearing::Dense attention_in;
    hearing::Dense attention_out;
    hearing::FeedForward feed_forward;
  };

  /// With `by_head`, the outputs of `attention_in` are [head][q, k, v], and otherwise [q, k, v][head].
  /// Throws an Error when a tensor is missing, or hasn't the shape that the settings imply.
  static TowerWeights load(const TowerShape& shape, const Tensors& tensors, WeightSpace& space, Scalar precision,
                           bool by_head);

  hearing::Dense patches;
  BufferOf<float> places;
  BufferOf<float> frequencies;  ///< Or none.
  std::vector<Layer> layers;
  hearing::Norm last_norm;
  std::vector<hearing::Dense> connector;  ///< With GELU between them.
};

}  // namespace spate::hub::seeing
