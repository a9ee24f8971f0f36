#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::targets::spirv {

/// pin_semantics for a module that can't ask the driver to keep infinities, NaNs and the signs of zeros, nor to round
/// to nearest even. WGSL can't either, so this adds its guards.
void pin_semantics_without_float_controls(ir::Module& module);

}  // namespace spate::targets::spirv
