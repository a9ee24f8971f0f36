#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Declares uniforms of 8- and 16-bit scalars as the words that hold them. WGSL has no such integers, and many Vulkan
/// drivers take none in push constants.
void pack_narrow_uniforms(ir::Module& module);

}  // namespace spate::passes
