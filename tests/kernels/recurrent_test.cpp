#include "spate/kernels/recurrent/recurrent.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "support.hpp"

namespace spate::kernels {
namespace {

using test::Estimate;
using test::Tensor;

/// Gates are sums of a few hundred terms that add up to about 1, and the recurrence damps errors.
constexpr double kError = 4e-6;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

struct Case {
  uint32_t steps, batch, inputs, hidden;
  Direction direction;
  bool has_bias_and_state;
};

class Lstm : public test::LibraryTest {
 protected:
  static void check(const Launch& launch, const Case& c) {
    const size_t directions = c.direction == Direction::Both ? 2 : 1;
    const size_t gates = directions * 4 * c.hidden;
    const size_t units = directions * c.batch * c.hidden;
    const Tensor x = random(launch.dtype, size_t{c.steps} * c.batch * c.inputs, 1, 2, 1);
    const Tensor input_weights = random(launch.dtype, gates * c.inputs, 2, 1 / std::sqrt(c.inputs));
    const Tensor hidden_weights = random(launch.dtype, gates * c.hidden, 3, 1 / std::sqrt(c.hidden), 1);
    const Tensor bias = random(launch.dtype, gates, 4, c.has_bias_and_state ? 1 : 0);
    const Tensor state = c.has_bias_and_state ? random("f32", 2 * units, 5) : blank("f32", 2 * units);
    const Tensor y = blank(launch.dtype, c.steps * units, 1);
    lstm(launch,
         {x, input_weights, hidden_weights, c.has_bias_and_state ? Buffer(bias) : Buffer(), y, c.steps, c.batch,
          c.inputs, c.hidden, c.direction, c.has_bias_and_state ? state.floats() : BufferOf<float>(), state.floats()});
    launch.recorder.finish().run();

    std::vector<Estimate> outputs(c.steps * units);
    std::vector<Estimate> last(2 * units, {0, kError});
    for (size_t i = 0; c.has_bias_and_state && i < last.size(); ++i) last[i].value = state[i];
    for (size_t sequence = 0; sequence < directions * c.batch; ++sequence) {
      const size_t direction = sequence / c.batch;
      const bool backward = direction == 1 || c.direction == Direction::Backward;
      const std::span hidden = std::span(last).subspan(sequence * c.hidden, c.hidden);
      const std::span cells = std::span(last).subspan(units + (sequence * c.hidden), c.hidden);
      for (size_t step = 0; step < c.steps; ++step) {
        const size_t row = ((backward ? c.steps - 1 - step : step) * c.batch) + (sequence % c.batch);
        const std::vector before(hidden.begin(), hidden.end());
        for (size_t unit = 0; unit < c.hidden; ++unit) {
          const auto gate = [&](size_t number) {
            const size_t i = (((4 * direction) + number) * c.hidden) + unit;
            double sum = bias[i];
            for (size_t k = 0; k < c.inputs; ++k) sum += input_weights[(i * c.inputs) + k] * x[(row * c.inputs) + k];
            for (size_t k = 0; k < c.hidden; ++k) sum += hidden_weights[(i * c.hidden) + k] * before[k].value;
            return sum;
          };
          cells[unit].value = (sigmoid(gate(1)) * cells[unit].value) + (sigmoid(gate(0)) * std::tanh(gate(2)));
          hidden[unit].value = sigmoid(gate(3)) * std::tanh(cells[unit].value);
          outputs[(((row * directions) + direction) * c.hidden) + unit] = hidden[unit];
        }
      }
    }
    EXPECT_TRUE(matches(y, outputs)) << c.hidden << " hidden units";
    EXPECT_TRUE(matches(state, last)) << c.hidden << " hidden units";
  }
};
SPATE_ON_EVERY_BACKEND(Lstm);

TEST_P(Lstm, MatchesTheDefinition) {
  for_each_kernel("lstm_step", [](const Launch& launch) {
    check(launch, {5, 2, 7, 5, Direction::Both, true});
    check(launch, {4, 1, 3, 9, Direction::Backward, false});
    check(launch, {1, 1, 1, 1, Direction::Forward, true});
  });
}

TEST_P(Lstm, TakesMoreUnitsThanOneTurnLoads) {
  Recorder recorder(device());
  check({.recorder = recorder, .registry = registry(), .dtype = "f32"}, {2, 1, 5, 261, Direction::Forward, true});
}

TEST_P(Lstm, NamesWhatIsWrong) {
  Recorder recorder(device());
  const Launch launch{.recorder = recorder, .registry = registry(), .dtype = "f32"};
  const Tensor some = blank("f32", 16);
  const auto refuses = [&](uint32_t steps, uint32_t hidden, const BufferOf<float>& state, const char* cause) {
    const LstmArguments arguments{some, some, some, some, some, steps, 1, 1, hidden, Direction::Forward, state};
    EXPECT_THAT([&] { lstm(launch, arguments); }, testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  };
  refuses(0, 2, {}, "steps");
  refuses(1, 3, {}, "hidden_weights has 16 elements");
  refuses(9, 2, {}, "y has 16 elements");
  refuses(1, 2, some.floats().slice(0, 3), "initial_state has 3 elements, but needs 4");
}

}  // namespace
}  // namespace spate::kernels
