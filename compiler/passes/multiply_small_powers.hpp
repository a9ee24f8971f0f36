#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Outside exact mode, turns pow with a constant exponent of 2, 3 or 4 into products, which are quicker and closer.
void multiply_small_powers(ir::Module& module);

}  // namespace spate::passes
