#pragma once

#include <string>
#include <vector>

#include "spate/hub/engine/decoder.hpp"

namespace spate::hub {

/// A size of 0 leaves its measurement out.
struct SpeedOptions {
  uint32_t tokens = 128;  ///< Decoded by each stream.
  uint32_t prompt = 512;  ///< Prefilled.
  uint32_t depth = 4096;  ///< The prompt after which decoding is timed again.
  uint32_t streams = 16;  ///< Decoded together, each after a prompt as long as `tokens`.
  uint32_t runs = 5;
  std::optional<Scalar> precision;
  bool profile = false;
};

/// Times a model on random tokens, on the host's clock and with greedy sampling, and gives a line for each measurement
/// as it ends: the median of the runs, after one that warms up.
void measure_speed(const LanguageModel& model, const Registry& registry, const SpeedOptions& options,
                   const std::function<void(std::string_view line)>& report);

}  // namespace spate::hub
