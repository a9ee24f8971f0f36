#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

struct SubgroupSizes {
  uint32_t needed = 0;  ///< A power of two.
  uint32_t device = 0;
};

/// Gives a kernel subgroups of the size that it needs, and leaves it needing none. Values pass through workgroup memory
/// between barriers. Each subgroup must reach an operation whole or not at all; where that can't be shown, throws a
/// SourceError with both sizes.
void emulate_subgroups(ir::Module& module, SubgroupSizes sizes);

}  // namespace spate::passes
