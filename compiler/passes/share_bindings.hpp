#pragma once

#include <span>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Makes one global of each set of buffers, in words if their types differ: WebGPU lets no buffer be bound twice once
/// it is writable. It comes after add_element_offsets, which keeps the views apart.
void share_bindings(ir::Module& module, std::span<const std::vector<uint32_t>> sets);

}  // namespace spate::passes
