#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// WGSL can't forbid fusing or reordering, so each exact result is passed through an XOR with a zero that is known
/// only at run time. So is a constant zero beside one, with which a driver would fold the operation away.
void hide_exact_values(ir::Module& module);

}  // namespace spate::passes
