#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::spirv_frontend {

/// Undoes what the detour through SPIR-V did to a function: drops the values and variables that nothing needs, and
/// moves each variable from the top to where the source would declare it.
void tidy(ir::Module& module, ir::FunctionId function);

}  // namespace spate::spirv_frontend
