#pragma once

#include <cstdint>
#include <vector>

namespace spate::hub {

enum class RotaryScaling : uint8_t { None, Linear, Llama3 };

struct RotaryConfig {
  double theta = 10000;
  RotaryScaling scaling = RotaryScaling::None;
  double factor = 1;
  // Llama 3 slows the waves that turn fewer than `low_turns` times over the original context, keeps those that turn
  // more than `high_turns` times, and blends between.
  double original_context = 0;
  double low_turns = 0;
  double high_turns = 0;
};

/// [position][head_size / 2] of (cosine, sine).
std::vector<float> rotation_table(const RotaryConfig& config, uint32_t head_size, uint32_t positions);

}  // namespace spate::hub
