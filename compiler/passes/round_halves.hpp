#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Makes conversions to f16 round to nearest even, and stay. SPIR-V's are marked exact. Where the rounding can't be
/// asked for, in WGSL and in pack_half2, the f32 is first rounded to a value that any conversion keeps. An f16 that
/// was computed is rounded again when it is widened, as NVIDIA's driver skips the narrowing before that.
void round_halves(ir::Module& module, Target target);

}  // namespace spate::passes
