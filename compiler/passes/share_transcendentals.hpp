#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// In exact mode, replaces every approximate builtin by Spate's own implementation, which uses only operations that
/// are correctly rounded; in the other modes it does nothing. Every back end runs it, the interpreter too.
/// Throws a SourceError for what can't be exact: float subgroup sums and float atomics, whose order is the device's.
void share_transcendentals(ir::Module& module);

}  // namespace spate::passes
