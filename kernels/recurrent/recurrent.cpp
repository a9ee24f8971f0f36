#include "spate/kernels/recurrent/recurrent.hpp"

#include <array>
#include <utility>

#include "recurrent_kernels.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/linear/linear.hpp"

namespace spate::kernels {
namespace {

BufferOf<float> checked_state(std::string_view name, const BufferOf<float>& state, uint64_t count) {
  if (state && state.size() < count) fail("lstm: {} has {} elements, but needs {}", name, state.size(), count);
  return state ? state.slice(0, count) : state;
}

}  // namespace

void lstm(const Launch& launch, const LstmArguments& arguments) {
  const uint32_t steps = arguments.steps;
  const uint32_t batch = arguments.batch;
  const uint32_t hidden = arguments.hidden;
  const uint32_t directions = arguments.direction == Direction::Both ? 2 : 1;
  const OperandChecker check("lstm", launch);
  check.sizes({{"steps", steps}, {"batch", batch}, {"inputs", arguments.inputs}, {"hidden", hidden}});
  const Operand weights = check.input("hidden_weights", arguments.hidden_weights, {4 * directions, hidden, hidden});
  const uint32_t gate_count = 4 * directions * hidden;
  const Operand x = check.input("x", arguments.x, {steps, batch, arguments.inputs});
  const Operand input_weights =
      check.input("input_weights", arguments.input_weights, {.rows = gate_count, .columns = arguments.inputs});
  const Buffer bias = check.optional("bias", arguments.bias, gate_count);
  const Operand y = check.output("y", arguments.y, {steps, batch, directions * hidden});
  const uint64_t state_count = uint64_t{2} * directions * batch * hidden;
  const BufferOf<float> initial_state = checked_state("initial_state", arguments.initial_state, state_count);
  const BufferOf<float> final_state = checked_state("final_state", arguments.final_state, state_count);

  // Rows of a multiple of four have no gaps between them.
  const Operand gates = matmul_sums(in_any_variant(launch), {.a = x.buffer,
                                                             .b = input_weights,
                                                             .shape = {steps * batch, gate_count, arguments.inputs},
                                                             .b_transposed = true});

  Recorder& recorder = launch.recorder;
  auto state = recorder.device().allocate<float>(state_count);
  auto next_state = recorder.device().allocate<float>(state_count);
  if (initial_state) {
    recorder.copy(initial_state, state);
  } else {
    recorder.zero(state);
  }
  for (uint32_t step = 0; step < steps; ++step) {
    const uint32_t from_end = steps - 1 - step;
    ml::lstm_step(launch, {.gates = BufferOf<float>(gates.buffer),
                           .weights = weights.buffer,
                           .bias = bias,
                           .state = state,
                           .next_state = next_state,
                           .y = y.buffer,
                           .times = std::array{arguments.direction == Direction::Backward ? from_end : step, from_end},
                           .batch = batch,
                           .directions = directions,
                           .hidden = hidden,
                           .has_bias = bias ? 1U : 0U});
    std::swap(state, next_state);
  }
  if (final_state) recorder.copy(state, final_state);
}

}  // namespace spate::kernels
