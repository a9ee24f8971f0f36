#pragma once

#include <array>
#include <cstdint>

namespace spate {

/// The most invocations that any source or package may give a workgroup. A device limits it further.
inline constexpr uint32_t kMostInvocations = 65536;

template <typename Side>
constexpr bool is_legal_workgroup(const std::array<Side, 3>& size) {
  uint64_t invocations = 1;
  for (const Side side : size) {
    if (side == 0 || side > kMostInvocations) return false;
    invocations *= side;
  }
  return invocations <= kMostInvocations;
}

}  // namespace spate
