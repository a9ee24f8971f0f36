#include "spate/hub/layers/rotary.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace spate::hub {
namespace {

float frequency(const RotaryConfig& config, uint32_t pair, uint32_t head_size) {
  const double plain = std::pow(config.theta, -2.0 * pair / head_size);
  double kept = config.scaling == RotaryScaling::None ? 1 : 0;
  if (config.scaling == RotaryScaling::Llama3) {
    const double turns = config.original_context * plain / (2 * std::numbers::pi);
    kept = std::clamp((turns - config.low_turns) / (config.high_turns - config.low_turns), 0.0, 1.0);
  }
  return static_cast<float>(std::lerp(plain / config.factor, plain, kept));
}

}  // namespace

std::vector<float> rotation_table(const RotaryConfig& config, uint32_t head_size, uint32_t positions) {
  std::vector<float> table(size_t{positions} * head_size);
  for (uint32_t pair = 0; pair < head_size / 2; ++pair) {
    const float speed = frequency(config, pair, head_size);
    for (uint32_t position = 0; position < positions; ++position) {
      // The angle is rounded to f32, as it was when the model was trained.
      const float angle = static_cast<float>(position) * speed;
      const size_t at = (size_t{position} * head_size) + (size_t{2} * pair);
      table[at] = std::cos(angle);
      table[at + 1] = std::sin(angle);
    }
  }
  return table;
}

}  // namespace spate::hub
