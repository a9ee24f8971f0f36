#include "spate/compiler/frontends/cuda/lower/finish.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/frontends/cuda/lower/narrow_integers.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/converge_barriers.hpp"
#include "spate/compiler/passes/simplify.hpp"
#include "spate/compiler/passes/uniformity.hpp"

namespace spate::cuda_frontend {
namespace {

constexpr uint32_t kWarpSize = 32;

void require_warps(ir::Module& module) {
  ir::walk(module, [&](ir::ValueId id) {
    if (!info(module[id].op).is(ir::kSubgroup)) return;
    uint32_t& size = module.attributes.subgroup_size;
    if (size != 0 && size != kWarpSize) {
      throw SourceError(
          {.span = module[id].span,
           .message = fmt::format("a warp has {} lanes, and this kernel requires subgroups of {}", kWarpSize, size)});
    }
    size = kWarpSize;
  });
}

}  // namespace

ir::ValidModule finish(ir::Module module, std::span<const ir::ValueId> warp_barriers) {
  passes::simplify(module);
  narrow_integers(module);
  passes::simplify(module);
  require_warps(module);
  if (!warp_barriers.empty()) {
    const passes::Uniformity uniformity(module);
    if (std::ranges::any_of(warp_barriers, [&](ir::ValueId id) { return uniformity.diverges(id); })) {
      passes::converge_barriers(module);
    }
  }
  return ir::ValidModule(std::move(module));
}

}  // namespace spate::cuda_frontend
