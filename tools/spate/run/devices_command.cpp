#include <fmt/ranges.h>

#include "commands.hpp"
#include "console.hpp"
#include "spate/runtime/core/matrix_units.hpp"

namespace spate::cli {
namespace {

std::string describe_matrix_units(const DeviceInfo& device) {
  const MatrixUnits in_use = device.matrices.units;
  std::vector<std::string_view> others;
  for (const MatrixUnits level : matrix_levels(Device::shared(device.backend))) {
    if (level != in_use && level != MatrixUnits::None) others.push_back(name_of(level));
  }
  if (others.empty()) return std::string(name_of(in_use));
  return fmt::format("{} (on request, {})", name_of(in_use), fmt::join(others, ", "));
}

std::string describe(const DeviceInfo& device) {
  constexpr uint64_t kMebibyte = uint64_t{1} << 20;
  std::vector<std::string_view> features;
  for (uint32_t index = 0; index < kFeatureCount; ++index) {
    if (const auto feature = static_cast<Feature>(index); device.features.has(feature)) {
      features.push_back(name_of(feature));
    }
  }
  std::vector<std::vector<std::string>> rows;
  const auto add = [&](std::string_view label, std::string text) {
    rows.push_back({fmt::format("  {}", label), std::move(text)});
  };
  add("driver", device.driver);
  add("features", features.empty() ? "none" : fmt::format("{}", fmt::join(features, ", ")));
  if (device.largest_subgroup != device.smallest_subgroup) {
    add("subgroup", fmt::format("{} to {} invocations", device.smallest_subgroup, device.largest_subgroup));
  } else if (device.largest_subgroup != 0) {
    add("subgroup", fmt::format("{} invocations", device.largest_subgroup));
  }
  add("workgroup", fmt::format("{} invocations, {} bytes", device.workgroup_invocations, device.workgroup_bytes));
  add("buffers", fmt::format("{} of up to {} MiB", device.buffers, device.view_bytes / kMebibyte));
  if (device.multiprocessors != 0) add("multiprocessors", std::to_string(device.multiprocessors));
  add("matrix units", describe_matrix_units(device));
  if (device.memory_bytes != 0) add("memory", fmt::format("{} MiB", device.memory_bytes / kMebibyte));
  return fmt::format("{} ({})\n{}", device.name, device.kind == DeviceKind::Gpu ? "GPU" : "software, on the CPU",
                     format_table(rows));
}

}  // namespace

Exit execute(const DevicesCommand& /*command*/) {
  for (const DeviceListing& listing : Device::list()) {
    print_result(fmt::format("{}: {}", name_of(listing.backend),
                             listing.info ? describe(*listing.info) : fmt::format("no device: {}\n", listing.problem)));
  }
  return Exit::Done;
}

}  // namespace spate::cli
