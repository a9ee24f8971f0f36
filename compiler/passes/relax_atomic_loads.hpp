#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// Makes plain the atomic loads of each buffer that nothing can change: the kernel writes neither it nor another view
/// in one of its `overlapping` sets of parameters. Every target needs it, as such a buffer is bound read-only.
void relax_atomic_loads(ir::Module& module, std::span<const std::vector<uint32_t>> overlapping);

}  // namespace spate::passes
