#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Removes 64-bit integers, which WGSL lacks. Each becomes a vec2u, low word first, and a vector of them an array.
/// Buffers and uniforms keep their layout; a uniform of more than 16 bytes becomes two in a row, of one parameter.
/// It comes after pin_semantics: divisors aren't zero, shifts are under 64, and floats to convert are in range.
void emulate_int64(ir::Module& module);

}  // namespace spate::passes
