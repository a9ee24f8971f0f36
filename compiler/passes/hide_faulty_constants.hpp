#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// WGSL refuses some constants, even in code that never runs: infinities and NaNs, an index or a lane out of range, a
/// zero divisor, a long shift, and whatever overflows as it folds. Passes each through a function, whose result is
/// never a constant to WGSL.
void hide_faulty_constants(ir::Module& module);

}  // namespace spate::passes
