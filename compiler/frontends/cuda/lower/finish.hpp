#pragma once

#include <span>

#include "spate/compiler/ir/validate.hpp"

namespace spate::cuda_frontend {

/// Tidies a translated kernel, and has one that uses warp operations require subgroups of 32. `warp_barriers` are
/// those that stand for `__syncwarp`, which the other warps must be made to reach too. Throws a SourceError.
ir::ValidModule finish(ir::Module module, std::span<const ir::ValueId> warp_barriers);

}  // namespace spate::cuda_frontend
