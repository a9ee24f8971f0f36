#include "spate/runtime/measure/report.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace spate {
namespace {

using Json = nlohmann::ordered_json;

std::string name_of(const StepTime& step) { return step.kernel ? step.kernel->info().id() : std::string(step.action); }

/// The format counts microseconds, and Perfetto nanoseconds; rounding both ends alike keeps steps from overlapping.
double whole_nanoseconds(double seconds) { return std::round(seconds * 1e9); }

Json event_of(const StepTime& step) {
  Json details{{"bytes", step.bytes}};
  if (step.kernel) {
    details["workgroups"] = fmt::format("{}", fmt::join(step.groups, " x "));
    details["workgroup_size"] = fmt::format("{}", fmt::join(step.kernel->info().workgroup_size, " x "));
  }
  const double start = whole_nanoseconds(step.start);
  return {{"ph", "X"},
          {"name", name_of(step)},
          {"cat", step.action},
          {"pid", 1},
          {"tid", 1},
          {"ts", start / 1e3},
          {"dur", (whole_nanoseconds(step.start + step.seconds) - start) / 1e3},
          {"args", details}};
}

Json naming(std::string_view what, std::string_view name) {
  return {{"ph", "M"}, {"name", what}, {"pid", 1}, {"tid", 1}, {"args", {{"name", name}}}};
}

}  // namespace

std::string format_quantity(double value, std::string_view unit) {
  constexpr std::array kPrefixes{"n", "µ", "m", "", "k", "M", "G", "T", "P"};
  if (!(value > 0) || std::isinf(value)) return fmt::format("{} {}", value, unit);
  size_t prefix = 0;
  value *= 1e9;
  while (value >= 999.95 && prefix + 1 < kPrefixes.size()) {
    value /= 1e3;
    ++prefix;
  }
  return fmt::format("{:#.4g} {}{}", value, kPrefixes.at(prefix), unit);
}

std::string summarise_profile(std::span<const StepTime> steps) {
  struct Total {
    std::string name;
    double seconds = 0;
    uint32_t count = 0;
  };
  std::vector<Total> totals;
  double whole = 0;
  for (const StepTime& step : steps) {
    const std::string name = name_of(step);
    const auto found = std::ranges::find(totals, name, &Total::name);
    Total& total = found != totals.end() ? *found : totals.emplace_back(name);
    total.seconds += step.seconds;
    ++total.count;
    whole += step.seconds;
  }
  std::ranges::stable_sort(totals, std::greater(), &Total::seconds);
  std::string text;
  for (const Total& total : totals) {
    text += fmt::format("{:>10}  {:5.1f}%  {:>5} x {}\n", format_quantity(total.seconds, "s"),
                        whole > 0 ? 100 * total.seconds / whole : 0, total.count, total.name);
  }
  return text;
}

std::string perfetto_trace(std::span<const StepTime> steps, const DeviceInfo& device) {
  Json events = Json::array({naming("process_name", device.name), naming("thread_name", name_of(device.backend))});
  for (const StepTime& step : steps) events.push_back(event_of(step));
  const Json trace{{"displayTimeUnit", "ns"}, {"traceEvents", std::move(events)}};
  return trace.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace spate
