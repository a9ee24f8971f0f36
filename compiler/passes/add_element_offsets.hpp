#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Adds a hidden uniform to every index into a buffer. A storage binding starts on a multiple of up to 256 bytes, and a
/// view at any element.
void add_element_offsets(ir::Module& module);

}  // namespace spate::passes
