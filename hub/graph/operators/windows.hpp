#pragma once

#include "spate/hub/graph/node.hpp"

namespace spate::hub::graph {

/// How the windows of a convolution or a pooling pass along one axis.
struct Window {
  int64_t span() const { return ((taps - 1) * dilation) + 1; }

  int64_t size = 1;
  int64_t out_size = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;
};

// One for each axis of `input` after its batch and its channels, from the node's attributes. They throw an Error when
// those don't suit the shapes.
std::vector<Window> windows_of(const Node& node, const Shape& input, const Shape& taps);
std::vector<Window> transposed_windows_of(const Node& node, const Shape& input, const Shape& taps);

}  // namespace spate::hub::graph
