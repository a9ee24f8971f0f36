#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace spate::backends {

/// From readings of a clock that wraps at `bits` bits.
inline std::vector<double> seconds_after_first(std::span<const uint64_t> ticks, double tick_nanoseconds,
                                               uint32_t bits) {
  std::vector<double> seconds;
  for (const uint64_t tick : ticks.subspan(1)) {
    const uint64_t elapsed = (tick - ticks[0]) & (UINT64_MAX >> (64 - bits));
    seconds.push_back(static_cast<double>(elapsed) * tick_nanoseconds * 1e-9);
  }
  return seconds;
}

}  // namespace spate::backends
