#include "spate/hub/layers/rotary.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace spate::hub {
namespace {

float frequency(const RotaryConfig& config, uint32_t pair) {
  const double plain = std::pow(config.theta, -1.0 * pair / config.pairs);
  double kept = config.scaling == RotaryScaling::None ? 1 : 0;
  if (config.scaling == RotaryScaling::Llama3) {
    const double turns = config.original_context * plain / (2 * std::numbers::pi);
    kept = std::clamp((turns - config.low_turns) / (config.high_turns - config.low_turns), 0.0, 1.0);
  }
  return static_cast<float>(std::lerp(plain / config.factor, plain, kept));
}

}  // namespace

std::vector<float> rotary_frequencies(const RotaryConfig& config) {
  std::vector<float> frequencies(config.pairs);
  for (uint32_t pair = 0; pair < config.pairs; ++pair) frequencies[pair] = frequency(config, pair);
  return frequencies;
}

}  // namespace spate::hub
