#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Loads a vector by its components when only one of them is used. NVIDIA's Vulkan driver narrows such a load itself,
/// and when it needs only the component's lowest bit, it takes the offset in bits for one in bytes.
void split_sparse_loads(ir::Module& module);

}  // namespace spate::passes
