#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Makes the workgroup of a kernel that uses subgroups one-dimensional. Vulkan and WebGPU drivers may cut any other
/// into tiles, and Spate's subgroups are consecutive runs of local_index().
void flatten_workgroup(ir::Module& module);

}  // namespace spate::passes
