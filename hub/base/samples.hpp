#pragma once

#include <cmath>
#include <cstdint>
#include <span>

namespace spate::hub {

/// The index of the first sample that is louder, or is no number; or else their count.
inline size_t first_beyond(std::span<const float> samples, float loudest) {
  // A whole block has no early exit, so it becomes vector code.
  constexpr size_t kBlock = 256;
  size_t at = 0;
  for (; at + kBlock <= samples.size(); at += kBlock) {
    uint32_t within = 0;
    for (const float sample : samples.subspan(at).first<kBlock>()) within += std::abs(sample) <= loudest ? 1 : 0;
    if (within != kBlock) break;
  }
  while (at < samples.size() && std::abs(samples[at]) <= loudest) ++at;
  return at;
}

}  // namespace spate::hub
