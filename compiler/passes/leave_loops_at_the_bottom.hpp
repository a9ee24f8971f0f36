#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Turns the jumps in each loop into flags that skip the rest of the turn, and leaves the loop only at its very end.
/// Lavapipe runs the rest of a turn after its last invocation has left, and still performs uniform loads through device
/// addresses, which by then may point outside the buffer; but it does skip the side of an `if` that nobody takes.
void leave_loops_at_the_bottom(ir::Module& module);

}  // namespace spate::passes
