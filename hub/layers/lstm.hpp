#pragma once

#include <array>
#include <map>
#include <utility>
#include <vector>

#include "spate/hub/layers/submitter.hpp"

namespace spate::hub {

/// Laid out as `kernels::lstm` takes them, for both directions.
struct LstmWeights {
  BufferOf<float> input;
  BufferOf<float> hidden;
  uint32_t inputs = 0;
  uint32_t units = 0;  ///< In one direction.
};

/// A bidirectional LSTM for sequences of any length. Recording a step takes longer than running it on a GPU, so this
/// keeps recordings of 1, 2, 4 and more steps, and strings those together.
class BidirectionalLstm {
 public:
  /// The memory that one takes, besides the weights.
  static uint64_t bytes(uint32_t units, uint32_t most_steps);

  BidirectionalLstm(Device& device, LstmWeights weights, uint32_t most_steps);

  /// From [steps, inputs] to [steps, 2, units], which the next call overwrites. `bias` is [2, 4, units].
  BufferOf<float> run(Submitter& work, const Buffer& x, const Buffer& bias, uint32_t steps);

 private:
  struct Stretch {
    Recording recording;
    std::vector<Dynamic<std::array<uint32_t, 2>>> times;  ///< For each step: where each direction is.
  };

  Stretch record(Submitter& work, uint32_t steps) const;

  LstmWeights weights_;
  BufferOf<float> gates_;
  BufferOf<float> y_;
  std::array<BufferOf<float>, 2> states_;
  /// By their steps, and by how many as long come before: replaying one that is still running would block the host.
  std::map<std::pair<uint32_t, uint32_t>, Stretch> stretches_;
};

}  // namespace spate::hub
