#include "spate/compiler/passes/hide_from_driver.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/polyfill/opaque.hpp"
#include "spate/compiler/passes/polyfill/writer.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using ir::Op;

bool has_constant_zero(const ir::Module& module, ir::ValueId value) {
  const auto literal = ir::literal_of(module, value);
  return literal && is_float(literal->scalar) &&
         std::ranges::any_of(std::span(literal->bits).first(literal->count),
                             [&](uint64_t bits) { return ir::to_number(literal->scalar, bits) == 0; });
}

bool is_constant_not_finite(const ir::Module& module, ir::ValueId value) {
  const auto bits = module.constant_bits(value);
  return bits && !std::isfinite(ir::to_number(module.type_of(value).scalar, *bits));
}

/// Of anything else a driver may know that it is sometimes zero, as a `sign` or a `select` is, and fold that case.
bool is_plain_operand(const ir::Module& module, ir::ValueId value) {
  if (ir::literal_of(module, value)) return !has_constant_zero(module, value);
  return module[value].op == Op::Load && module[ir::root_of(module, module[value].operands[0])].op == Op::Global;
}

}  // namespace

void hide_from_driver(ir::Module& module, Target target) {
  if (target == Target::Cuda || module.float_mode == FloatMode::Fast) return;
  const bool wgsl = target == Target::Wgsl;
  Writer::Functions functions;
  std::set<ir::ValueId> hidden;
  ir::rewrite(module, [&](ir::Builder& builder, ir::ValueId id) {
    Writer w(builder, functions);
    ir::Value& value = module[id];
    const bool arithmetic = value.op == Op::Add || value.op == Op::Subtract || value.op == Op::Multiply;
    const bool pinned = wgsl && arithmetic && module[value.type].scalar == Scalar::F32 &&
                        (value.exact || module.float_mode == FloatMode::Exact);
    // Only a comparison is blind to a zero's sign, which is lost even by `select(c, -1.0, 0.0)`.
    const bool signs_count = module.float_mode == FloatMode::Exact && !ir::info(value.op).signature.ends_with('B');
    const bool folds_zero = value.op == Op::Divide || (wgsl && (signs_count || value.op == Op::Multiply));
    // A driver that sees `x - x` gives 0, also for an infinity or a NaN.
    if (pinned && value.op == Op::Subtract && !ir::literal_of(module, value.operands[0]) &&
        !ir::literal_of(module, value.operands[1])) {
      value.operands[1] = *hidden.insert(w.build(distinct(value.operands[1]))).first;
    }
    for (ir::ValueId& operand : value.operands) {
      const bool exposed = pinned && !hidden.contains(operand) && !is_plain_operand(module, operand);
      if (exposed || (folds_zero && has_constant_zero(module, operand)) ||
          (wgsl && is_constant_not_finite(module, operand))) {
        operand = w.build(native(to(module.type_of(operand).scalar, opaque(to(Scalar::F32, operand)))));
      }
    }
    return pinned ? *hidden.insert(w.build(opaque(apply(value.op, operands_of(value))))).first : id;
  });
}

void hide_constant_arguments(ir::Module& module, Target target) {
  if (target == Target::Cuda || module.float_mode != FloatMode::Exact) return;
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    const auto is_constant = [&](ir::ValueId operand) { return ir::literal_of(module, operand).has_value(); };
    if (!ir::info(value.op).is(ir::kApproximate) || !std::ranges::all_of(value.operands, is_constant)) {
      return std::nullopt;
    }
    std::vector<Expr> x = widened_operands_of(value);
    for (Expr& operand : x) operand = opaque(operand);
    return to(module[value.type].scalar, apply(value.op, x));
  });
}

}  // namespace spate::passes
