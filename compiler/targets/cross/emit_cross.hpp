#pragma once

#include "spate/compiler/package/kernel_files.hpp"
#include "spate/compiler/targets/emit.hpp"

namespace spate::targets {

/// Whether this build has it. If not, emit_cross throws an Error.
bool has_spirv_cross();

/// Emits SPIR-V that suits the language, and translates it. Buffers are bound, and the arguments are a uniform buffer.
/// Throws a SourceError that names the construct which the language can't do.
KernelFile emit_cross(const ir::ValidModule& module, Output language, const EmitOptions& wanted);

}  // namespace spate::targets
