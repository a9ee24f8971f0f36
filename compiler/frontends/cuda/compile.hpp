#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/validate.hpp"

namespace spate::cuda_frontend {

struct Options {
  std::vector<std::string> include_folders;
  std::vector<std::pair<std::string, std::string>> defines;
  std::vector<std::pair<std::string, std::string>> attributes;  ///< These override the source's.
  std::optional<std::array<uint32_t, 3>> workgroup_size;        ///< This overrides the launches' block sizes.
  /// Optional. A kernel that it turns down is left out, and so are its faults.
  std::function<bool(const Attributes&)> wanted;
};

/// Whether the program that holds Clang is there.
bool is_available();

/// One kernel for each sound `__global__` function and instance of one; the faults of the others go to `diagnostics`.
/// Headers are read through `sources`, which must hold `file`. Throws an Error when Clang can't be run.
std::vector<ir::ValidModule> compile(const SourceFile& file, const std::shared_ptr<Sources>& sources,
                                     const Options& options, Diagnostics& diagnostics);

}  // namespace spate::cuda_frontend
