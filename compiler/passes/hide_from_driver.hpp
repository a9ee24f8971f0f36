#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Outside fast mode, makes opaque the floats with which a driver would take liberties. On both shader targets that is
/// a constant zero in a division, which lavapipe folds to 0. WGSL can ask for nothing, so there it is also an infinite
/// or NaN constant, a constant zero in a product, and in exact mode any constant zero and the operands and results of
/// arithmetic.
void hide_from_driver(ir::Module& module, Target target);

/// In exact mode on the shader targets, makes opaque the constant arguments of elementary functions. NVIDIA's driver
/// rounds differently when it works one out as it compiles.
void hide_constant_arguments(ir::Module& module, Target target);

}  // namespace spate::passes
