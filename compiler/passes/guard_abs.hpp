#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Takes `abs` of an integer that may be the lowest through unsigned numbers. The result is then negative, and NVIDIA's
/// compiler divides the result of its own instruction as if it weren't.
void guard_abs(ir::Module& module);

}  // namespace spate::passes
