#include "spate/compiler/passes/pin_semantics.hpp"

#include "spate/compiler/passes/expand_builtins.hpp"
#include "spate/compiler/passes/guard_abs.hpp"
#include "spate/compiler/passes/guard_division.hpp"
#include "spate/compiler/passes/guard_min_max.hpp"
#include "spate/compiler/passes/guard_shifts.hpp"
#include "spate/compiler/passes/hide_from_driver.hpp"
#include "spate/compiler/passes/hide_predicates.hpp"
#include "spate/compiler/passes/keep_float_order.hpp"
#include "spate/compiler/passes/keep_nans_unordered.hpp"
#include "spate/compiler/passes/multiply_small_powers.hpp"
#include "spate/compiler/passes/replace_shader_functions.hpp"
#include "spate/compiler/passes/round_correctly.hpp"
#include "spate/compiler/passes/round_halves.hpp"
#include "spate/compiler/passes/saturate_conversions.hpp"
#include "spate/compiler/passes/share_transcendentals.hpp"
#include "spate/compiler/passes/split_sparse_loads.hpp"

namespace spate::passes {

void pin_semantics(ir::Module& module, Target target, const PinOptions& options) {
  if (target == Target::Spirv) split_sparse_loads(module);
  // The guards come first: what the later passes build is within range, and needs none.
  keep_nans_unordered(module, target);
  guard_abs(module);
  guard_shifts(module);
  guard_division(module, target, options.int64_is_native);
  saturate_conversions(module, target);
  guard_min_max(module, target);

  expand_chosen_builtins(module, [&](const ir::Value& value) {
    const bool compound = value.op == ir::Op::Dot || value.op == ir::Op::InverseSqrt;
    return compound && (value.exact || module.float_mode == FloatMode::Exact);
  });
  multiply_small_powers(module);
  keep_float_order(module, target);
  hide_constant_arguments(module, target);
  share_transcendentals(module);
  if (target != Target::Cuda) replace_shader_functions(module);

  round_correctly(module, target, options.fma_is_fused);
  hide_predicates(module);
  hide_from_driver(module, target);
  round_halves(module, target);
}

}  // namespace spate::passes
