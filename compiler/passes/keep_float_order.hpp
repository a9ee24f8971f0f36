#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// The default mode may fuse but never reorders, and SPIR-V can forbid only both at once. So this marks as exact the
/// operations that have nothing to fuse with. In WGSL, where a mark costs an instruction, it marks only the sums and
/// products that a driver could cancel or merge: `(a + b) - a`, `(x * 3.0) * 5.0`. CUDA never reorders.
void keep_float_order(ir::Module& module, Target target);

}  // namespace spate::passes
