#pragma once

#include <cstdint>

#include "spate/runtime/registry/registry.hpp"

namespace spate::kernels {

enum class Direction : uint8_t { Forward, Backward, Both };

/// The buffers have the launch's dtype, but for the states. The four gates are in PyTorch's order: input, forget, cell,
/// output. With both directions, the forward one comes first.
struct LstmArguments {
  Buffer x;               ///< [steps, batch, inputs]
  Buffer input_weights;   ///< [directions, 4, hidden, inputs]
  Buffer hidden_weights;  ///< [directions, 4, hidden, hidden]
  Buffer bias;            ///< [directions, 4, hidden], or none: the sum of PyTorch's two.
  Buffer y;               ///< [steps, batch, directions, hidden]
  uint32_t steps = 1;
  uint32_t batch = 1;
  uint32_t inputs = 1;
  uint32_t hidden = 1;
  Direction direction = Direction::Forward;
  /// [2, directions, batch, hidden]: the outputs, then the cells. None stands for zeros.
  BufferOf<float> initial_state;
  BufferOf<float> final_state;  ///< Likewise, or none. It may be `initial_state` itself.
};

/// One layer of an LSTM. It records a matrix product, and then a dispatch for each step.
void lstm(const Launch& launch, const LstmArguments& arguments);

}  // namespace spate::kernels
