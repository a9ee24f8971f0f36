#include "spate/compiler/passes/guard_min_max.hpp"

#include "spate/compiler/passes/polyfill/float_bits.hpp"
#include "spate/compiler/passes/value_range.hpp"

namespace spate::passes {

using namespace polyfill;
using ir::Op;

void guard_min_max(ir::Module& module, Target target) {
  const bool orders_zeros = module.float_mode == FloatMode::Exact && target != Target::Cuda;
  const bool skips_nan = module.float_mode != FloatMode::Fast && target == Target::Wgsl;
  if (!orders_zeros && !skips_nan) return;
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    if ((value.op != Op::Min && value.op != Op::Max) || value.native) return std::nullopt;
    const Scalar scalar = module[value.type].scalar;
    if (!is_float(scalar)) return std::nullopt;
    const Expr a = value.operands[0];
    const Expr b = value.operands[1];
    const Range first = range_of(module, value.operands[0]);
    const Range second = range_of(module, value.operands[1]);
    Expr result = native(apply(value.op, {a, b}));
    if (orders_zeros && first.holds(0) && second.holds(0)) {
      const Expr a_bits = bits_of(to(Scalar::F32, a));
      const Expr b_bits = bits_of(to(Scalar::F32, b));
      const Expr zero = from_bits(value.op == Op::Min ? a_bits | b_bits : a_bits & b_bits);
      result = select((a_bits | b_bits) == kSignBit, native(to(scalar, zero)), result);
    }
    if (skips_nan && second.nan) result = select(is_nan(b), a, result);
    if (skips_nan && first.nan) result = select(is_nan(a), b, result);
    return result;
  });
}

}  // namespace spate::passes
