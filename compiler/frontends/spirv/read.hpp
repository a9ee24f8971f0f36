#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/validate.hpp"

namespace spate::spirv_frontend {

struct Options {
  std::vector<std::pair<std::string, std::string>> attributes;  ///< Given to every kernel.
  std::vector<std::pair<std::string, std::string>> defines;     ///< Values of specialisation constants, by name.
};

/// One kernel for each sound compute entry point of a SPIR-V binary; the faults of the others go to `diagnostics`.
/// `path` only names the binary in them, so the caller adds it to a build's dependencies.
std::vector<ir::ValidModule> compile(std::string_view bytes, const std::string& path,
                                     const std::shared_ptr<Sources>& sources, const Options& options,
                                     Diagnostics& diagnostics);

}  // namespace spate::spirv_frontend
