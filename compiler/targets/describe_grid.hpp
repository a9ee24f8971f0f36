#pragma once

#include "spate/compiler/ir/module.hpp"
#include "spate/compiler/package/grid.hpp"

namespace spate::targets {

/// The formula that Module::grid computes. Throws a SourceError at what the host can't evaluate.
Grid describe_grid(const ir::Module& module);
/// The same for Module::guard.
Guard describe_guard(const ir::Module& module);

}  // namespace spate::targets
