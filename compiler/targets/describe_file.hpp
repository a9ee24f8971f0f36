#pragma once

#include "spate/compiler/package/kernel_files.hpp"
#include "spate/compiler/targets/emit.hpp"

namespace spate::targets {

/// Adds to a program what Spate's runtime knows by itself, and another host must be told. `module` and `options` are
/// those that it was emitted from. For SPIRV-Cross's languages the program is still the SPIR-V.
KernelFile describe_file(const ir::Module& module, Output output, Program program, const EmitOptions& options);

}  // namespace spate::targets
