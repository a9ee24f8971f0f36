#pragma once

#include "spate/compiler/package/outputs.hpp"
#include "spate/compiler/package/program.hpp"

namespace spate::targets::cross {

struct Translation {
  Output language = Output::Glsl;
  /// Metal: nothing in the file is fused. The others mark each operation.
  bool forbids_fusing = false;
};

/// Replaces a program's SPIR-V and entry point by SPIRV-Cross's. Each binding keeps its slot.
void translate(Program& program, const Translation& how);

}  // namespace spate::targets::cross
