#pragma once

#include <cstdint>
#include <string>

#include <fmt/format.h>

namespace spate::hub {

inline constexpr uint64_t kMiB = uint64_t{1} << 20;

inline std::string in_mib(uint64_t bytes) { return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / kMiB); }

/// By how much `a` exceeds `b`, or 0.
constexpr uint64_t excess(uint64_t a, uint64_t b) { return a > b ? a - b : 0; }

}  // namespace spate::hub
