#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// In the default mode, gives SPIR-V and WGSL Spate's own versions of the functions that drivers leave undefined or
/// coarse for some operands: all the approximate builtins but exp, exp2, log and log2.
void replace_shader_functions(ir::Module& module);

}  // namespace spate::passes
