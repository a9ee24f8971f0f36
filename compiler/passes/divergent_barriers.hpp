#pragma once

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Warns of each barrier that only some of a workgroup's invocations may reach, with a note at the condition that parts
/// them and at each call on the way from there.
void warn_of_divergent_barriers(const ir::Module& module, Diagnostics& diagnostics);

/// The same as errors, for tiles: all invocations must reach each use of one, with equal operands. False if it found
/// any.
bool check_uniform_tiles(const ir::Module& module, Diagnostics& diagnostics);

}  // namespace spate::passes
