#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::targets::wgsl {

/// Throws a SourceError where the module is over one of WGSL's limits.
void check_limits(const ir::Module& module, bool browser);

}  // namespace spate::targets::wgsl
