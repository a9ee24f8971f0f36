#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Outside fast mode, adds a test of the bits to a comparison that only a NaN would fail, as drivers take it for true.
/// NVIDIA's do so when the sign decides it, as in `abs(x) >= 0`; and WGSL's when a value is compared with itself.
void keep_nans_unordered(ir::Module& module, Target target);

}  // namespace spate::passes
