#pragma once

#include <span>
#include <string>
#include <string_view>

#include "spate/runtime/core/recorder.hpp"

// Measurements as text.
namespace spate {

/// With a decimal prefix and four digits: "189.2 µs", "2.560 TB/s".
std::string format_quantity(double value, std::string_view unit);

/// A line for each kernel or action of a profile, the costliest first: its time, its share and its count.
std::string summarise_profile(std::span<const StepTime> steps);

/// A profile in the JSON form of Chrome's trace events, which ui.perfetto.dev opens.
std::string perfetto_trace(std::span<const StepTime> steps, const DeviceInfo& device);

}  // namespace spate
