#pragma once

#include <string>
#include <vector>

#include "spate/tools/driver/compile.hpp"

namespace spate::bench {

/// The library with the kernels of more sources or packages. Each replaces every tuning of the library's kernel with
/// its domain, name, variant and dtype. Throws an Error that holds the diagnostics.
Package with_candidates(Package library, const std::vector<std::string>& paths, driver::Options options);

}  // namespace spate::bench
