#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/validate.hpp"

namespace spate::slang_frontend {

struct Options {
  std::vector<std::string> include_folders;
  std::vector<std::pair<std::string, std::string>> defines;  ///< Specialisation constants, generic parameters, macros.
  std::vector<std::pair<std::string, std::string>> attributes;  ///< These override the source's.
};

/// One kernel for each sound compute entry point; the faults of the others go to `diagnostics`. Imports are read
/// through `sources`, which must hold `file`. Throws an Error when Slang can't be loaded.
std::vector<ir::ValidModule> compile(const SourceFile& file, const std::shared_ptr<Sources>& sources,
                                     const Options& options, Diagnostics& diagnostics);

}  // namespace spate::slang_frontend
