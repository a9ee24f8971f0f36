#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Makes conversions from floats to integers saturate, and give 0 for NaN. CUDA's do, but for NaN to 64 bits.
void saturate_conversions(ir::Module& module, Target target);

}  // namespace spate::passes
