#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Holds every u8 and u16 value, variable and workgroup array in u32s, since WGSL has neither type. Buffers and
/// uniforms keep their layout, so those must be in words already.
void widen_narrow_integers(ir::Module& module);

}  // namespace spate::passes
