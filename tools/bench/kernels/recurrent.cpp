#include "spate/kernels/recurrent/recurrent.hpp"

#include <cmath>
#include <memory>
#include <numeric>

#include "frame/benchmark.hpp"

namespace spate::bench {
namespace {

void prepare_lstm(Case& c) {
  const uint32_t inputs = c.size("input");
  const uint32_t hidden = c.size("hidden");
  const uint32_t steps = c.size("steps");
  const bool both = c.size("directions", 1) == 2;
  const uint64_t width = uint64_t{both ? 2U : 1U} * hidden;
  const double scale = 1 / std::sqrt(hidden);
  const Tensor x = c.random(c.scalar(), uint64_t{steps} * inputs);
  const Tensor input_weights = c.random(c.scalar(), 4 * width * inputs, -scale, scale);
  const Tensor hidden_weights = c.random(c.scalar(), 4 * width * hidden, -scale, scale);
  const Tensor bias = c.random(c.scalar(), 4 * width, -scale, scale);
  const Tensor y = c.output(c.scalar(), steps * width);
  c.flops = 8 * static_cast<double>(steps * width * (inputs + hidden));
  const auto direction = both ? kernels::Direction::Both : kernels::Direction::Forward;
  c.record = [=](const Launch& launch) {
    kernels::lstm(launch, {x, input_weights, hidden_weights, bias, y, steps, 1, inputs, hidden, direction});
  };

  // The whole recurrence is needed for any element, so it is worked out once, on first use.
  const auto outputs = std::make_shared<std::vector<double>>();
  const auto run_direction = [=](uint64_t backward) {
    const auto numbers = [&](const Tensor& tensor, uint64_t first, uint64_t count) {
      std::vector<double> all(count);
      for (uint64_t i = 0; i < count; ++i) all[i] = tensor[first + i];
      return all;
    };
    const uint64_t gates = uint64_t{4} * hidden;
    const std::vector from_input = numbers(input_weights, backward * gates * inputs, gates * inputs);
    const std::vector from_hidden = numbers(hidden_weights, backward * gates * hidden, gates * hidden);
    std::vector<double> state(hidden);
    std::vector<double> cells(hidden);
    for (uint64_t step = 0; step < steps; ++step) {
      const uint64_t time = backward != 0 ? steps - 1 - step : step;
      const std::vector row = numbers(x, time * inputs, inputs);
      std::vector sums = numbers(bias, backward * gates, gates);
      for (uint64_t i = 0; i < gates; ++i) {
        sums[i] += std::transform_reduce(row.begin(), row.end(), &from_input[i * inputs], 0.0) +
                   std::transform_reduce(state.begin(), state.end(), &from_hidden[i * hidden], 0.0);
      }
      for (uint64_t unit = 0; unit < hidden; ++unit) {
        const auto gate = [&](uint64_t number) { return sums[(number * hidden) + unit]; };
        cells[unit] = (sigmoid(gate(1)) * cells[unit]) + (sigmoid(gate(0)) * std::tanh(gate(2)));
        state[unit] = sigmoid(gate(3)) * std::tanh(cells[unit]);
        (*outputs)[(time * width) + (backward * hidden) + unit] = state[unit];
      }
    }
  };
  const auto reference = [=](uint64_t index) {
    if (outputs->empty()) {
      outputs->resize(steps * width);
      run_direction(0);
      if (both) run_direction(1);
    }
    return (*outputs)[index];
  };
  c.expect(y, reference, {.absolute = c.scalar() == Scalar::F32 ? 1e-5 : 4e-3});
}

const Registration kLstm({
    .name = "lstm",
    .dtypes = {"f32", "f16"},
    .shapes = {"input=640 hidden=256 steps=400", "input=640 hidden=256 steps=400 directions=2",
               "input=131 hidden=101 steps=77 directions=2"},
    .prepare = prepare_lstm,
});

}  // namespace
}  // namespace spate::bench
