#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "spate/runtime/registry/winner.hpp"

namespace spate {

/// $SPATE_TUNING_FILE, or `tuning.tsv` in Spate's cache folder.
std::filesystem::path tuning_file();

struct StoreOptions {
  std::filesystem::path file = tuning_file();
  /// The default writes to standard error.
  std::function<void(const std::string&)> warn;
};

/// For RegistryOptions::winners. A missing file has none. What can't be read is warned of and left out, since a program
/// runs without its tuning too.
std::vector<Winner> stored_winners(const StoreOptions& options = {});

/// Adds to the file, in one step and in turn with other processes. A winner replaces the one with its device, driver,
/// subject, shape, usual option and hash, and all others stay. A damaged file is first copied aside. Throws an Error,
/// and changes nothing, when the file is of another version, is no tuning file, or can't be written.
void store_winners(std::span<const Winner> winners, const StoreOptions& options = {});

}  // namespace spate
