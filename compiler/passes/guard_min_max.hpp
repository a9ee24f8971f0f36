#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Makes min and max skip a NaN in WGSL, and in exact mode put -0 below +0 in SPIR-V too. CUDA's do both.
void guard_min_max(ir::Module& module, Target target);

}  // namespace spate::passes
