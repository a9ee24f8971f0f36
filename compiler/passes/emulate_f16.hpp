#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Removes f16, for a device that lacks it. Each becomes the u16 with its bits, in memory and in values alike; an
/// operation unpacks its operands to f32, and packs its result. It comes after lower_bf16 and before pin_semantics,
/// which makes the packing round to nearest even.
void emulate_f16(ir::Module& module);

/// For a device whose conversion to f16 may round either way: first rounds the f32 to a value that any conversion
/// keeps. It also comes before pin_semantics.
void round_before_narrowing(ir::Module& module);

}  // namespace spate::passes
