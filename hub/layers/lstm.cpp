#include "spate/hub/layers/lstm.hpp"

#include <algorithm>
#include <bit>

#include "spate/kernels/linear/linear.hpp"

namespace spate::hub {
namespace {

constexpr uint32_t kLongestStretch = 64;
// For each unit, with both directions.
constexpr uint32_t kGatesOfUnit = 8;
constexpr uint32_t kOutputsOfUnit = 2;
constexpr uint32_t kStatesOfUnit = 4;

}  // namespace

uint64_t BidirectionalLstm::bytes(uint32_t units, uint32_t most_steps) {
  return sizeof(float) * units *
         ((uint64_t{most_steps} * (kGatesOfUnit + kOutputsOfUnit)) + kStatesOfUnit + kStatesOfUnit);
}

BidirectionalLstm::BidirectionalLstm(Device& device, LstmWeights weights, uint32_t most_steps)
    : weights_(std::move(weights)) {
  const uint64_t units = weights_.units;
  gates_ = device.allocate<float>(units * kGatesOfUnit * most_steps);
  y_ = device.allocate<float>(units * kOutputsOfUnit * most_steps);
  for (BufferOf<float>& state : states_) state = device.allocate<float>(units * kStatesOfUnit);
}

BidirectionalLstm::Stretch BidirectionalLstm::record(Submitter& work, uint32_t steps) const {
  Stretch stretch;
  for (uint32_t step = 0; step < steps; ++step) {
    stretch.times.push_back(work.recorder().dynamic<std::array<uint32_t, 2>>());
    const std::vector<Argument> arguments{{"gates", gates_},
                                          {"weights", weights_.hidden},
                                          {"bias", Buffer()},
                                          {"state", states_[step % 2]},
                                          {"next_state", states_[1 - (step % 2)]},
                                          {"y", y_},
                                          {"times", stretch.times.back()},
                                          {"batch", 1U},
                                          {"directions", 2U},
                                          {"hidden", weights_.units}};
    launch(work.launch(), "ml", "lstm_step", arguments);
  }
  stretch.recording = work.recorder().finish();
  return stretch;
}

BufferOf<float> BidirectionalLstm::run(Submitter& work, const Buffer& x, const Buffer& bias, uint32_t steps) {
  kernels::matmul(work.launch(), {.a = x,
                                  .b = weights_.input,
                                  .y = gates_,
                                  .shape = {.m = steps, .n = kGatesOfUnit * weights_.units, .k = weights_.inputs},
                                  .b_transposed = true,
                                  .bias = bias});
  work.recorder().zero(states_[0]);
  work.submit();

  // Only the last stretch can be odd, so each finds the state in the first buffer.
  for (uint32_t step = 0; step < steps;) {
    const uint32_t length = std::bit_floor(std::min(steps - step, kLongestStretch));
    const std::pair key(length, length == kLongestStretch ? step / length : 0);
    if (!stretches_.contains(key)) stretches_.emplace(key, record(work, length));
    Stretch& stretch = stretches_.at(key);
    for (const auto& times : stretch.times) {
      stretch.recording.set(times, {step, steps - 1 - step});
      ++step;
    }
    work.submit(stretch.recording);
  }
  return y_.slice(0, uint64_t{steps} * kOutputsOfUnit * weights_.units);
}

}  // namespace spate::hub
