#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Removes bf16, which no target computes with everywhere. Values and variables become f32, rounded after each
/// operation; in buffers, uniforms and workgroup memory each bf16 becomes a u16 with the same layout.
void lower_bf16(ir::Module& module);

}  // namespace spate::passes
