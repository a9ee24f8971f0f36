#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Emulates with integers the float operations that SPIR-V and WGSL only approximate: the remainder outside fast mode,
/// and division, sqrt and fma in exact mode or where they are marked exact. `fma_is_fused` keeps the driver's fma.
/// On every target, such operations on f16 are done in f32 and rounded once.
void round_correctly(ir::Module& module, Target target, bool fma_is_fused);

}  // namespace spate::passes
