#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::targets::wgsl {

/// Whether a barrier can come between two accesses to buffers that the kernel writes. Otherwise its barriers need
/// only order workgroup memory, which is far cheaper.
bool barriers_order_buffers(const ir::Module& module);

}  // namespace spate::targets::wgsl
