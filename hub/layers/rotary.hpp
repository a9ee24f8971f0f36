#pragma once

#include <cstdint>
#include <vector>

namespace spate::hub {

enum class RotaryScaling : uint8_t { None, Linear, Llama3 };

struct RotaryConfig {
  uint32_t pairs = 0;  ///< A head's numbers past these pairs stay as they are.
  double theta = 10000;
  RotaryScaling scaling = RotaryScaling::None;
  double factor = 1;
  // Llama 3 slows the waves that turn fewer than `low_turns` times over the original context, keeps those that turn
  // more than `high_turns` times, and blends between.
  double original_context = 0;
  double low_turns = 0;
  double high_turns = 0;
};

/// How far each pair of numbers turns from one position to the next.
std::vector<float> rotary_frequencies(const RotaryConfig& config);

}  // namespace spate::hub
