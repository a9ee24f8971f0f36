#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Folds constants and constant branches, forwards variables that are set once, and drops what nothing uses.
/// Every target runs it first and last.
void simplify(ir::Module& module);

}  // namespace spate::passes
