#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runner.hpp"

namespace spate::test::differential {

struct Campaign {
  uint64_t first_seed = 0;
  uint64_t runs = 0;
  /// No seed starts after this long.
  std::optional<uint64_t> seconds;
  std::vector<Runner> runners;
  /// Gets the source of each failure that is reported in full.
  std::optional<std::filesystem::path> keep;
  size_t most_reports = 12;
  /// Gets each report at once, in case a driver then takes the process down.
  std::function<void(const std::string&)> on_report;
  /// Plants a bug in the emitted code.
  std::function<void(Program&)> tamper;
};

struct Tally {
  uint64_t agreed = 0;
  uint64_t skipped = 0;  ///< The device lacks a feature.
  std::vector<uint64_t> failed_seeds;
  double seconds = 0;  ///< Summed over the threads.
};

/// By back end; "compiler" and "interpreter" count the kernels that they refused.
using Outcome = std::map<std::string, Tally>;

/// Runs each seed on each back end, on every core, and goes on after a failure.
Outcome run_campaign(const Campaign& campaign);

/// A line for each back end.
std::string summarise(const Outcome& outcome);

}  // namespace spate::test::differential
