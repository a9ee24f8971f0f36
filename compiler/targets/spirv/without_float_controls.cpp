#include "spate/compiler/targets/spirv/without_float_controls.hpp"

#include <utility>
#include <vector>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/emulate_f16.hpp"
#include "spate/compiler/passes/guard_min_max.hpp"
#include "spate/compiler/passes/hide_from_driver.hpp"
#include "spate/compiler/passes/keep_nans_unordered.hpp"
#include "spate/compiler/passes/pin_semantics.hpp"

namespace spate::targets::spirv {

void pin_semantics_without_float_controls(ir::Module& module) {
  passes::keep_nans_unordered(module, Target::Wgsl);
  passes::guard_min_max(module, Target::Wgsl);
  if (module.float_mode != FloatMode::Fast) passes::round_before_narrowing(module);
  passes::pin_semantics(module, Target::Spirv);

  // In the default mode most operations are marked by now, only to keep their order. NoContraction is enough for that,
  // and hiding them all would double their cost.
  std::vector<ir::ValueId> marked;
  ir::walk(module, [&](ir::ValueId id) {
    if (std::exchange(module[id].exact, false)) marked.push_back(id);
  });
  passes::hide_from_driver(module, Target::Wgsl);
  for (const ir::ValueId id : marked) module[id].exact = true;
}

}  // namespace spate::targets::spirv
