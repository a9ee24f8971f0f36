#pragma once

#include "spate/compiler/package/kernel_files.hpp"

namespace spate::targets::spirv {

/// Reads from a file's SPIR-V its version, its workgroup size, and all that it needs of the first Vulkan that takes it.
void add_vulkan_needs(KernelFile& file);

}  // namespace spate::targets::spirv
