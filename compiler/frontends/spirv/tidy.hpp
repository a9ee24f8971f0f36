#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::spirv_frontend {

/// Undoes what the detour through SPIR-V did to a function. It drops the values and variables that nothing needs, makes
/// expressions again of `&&`, `||` and `?:` where both sides are harmless, and declares each variable where the source
/// would, afresh for each loop that reuses it. A variable with no initial value may so move out of a loop.
void tidy(ir::Module& module, ir::FunctionId function);

}  // namespace spate::spirv_frontend
