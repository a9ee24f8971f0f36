#include "spate/compiler/passes/keep_nans_unordered.hpp"

#include <algorithm>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/passes/polyfill/float_bits.hpp"
#include "spate/compiler/passes/value_range.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using ir::Op;

constexpr uint32_t kDeepest = 4;

/// Whether a driver may work out the sign of a float.
bool shows_sign(const ir::Module& module, ir::ValueId id, uint32_t depth = 0) {
  const ir::Value& value = module[id];
  if (depth == kDeepest || !is_float(module[value.type].scalar)) return false;
  const auto shows = [&](ir::ValueId operand) { return shows_sign(module, operand, depth + 1); };
  switch (value.op) {
    case Op::Abs:
    case Op::Exp:
    case Op::Exp2:
    case Op::Sqrt: return true;
    case Op::Dot:
    case Op::Fma:
    case Op::Multiply: return value.operands[0] == value.operands[1] || std::ranges::any_of(value.operands, shows);
    case Op::Call: return false;
    default: return std::ranges::any_of(value.operands, shows);
  }
}

/// The operand of an ordering that a NaN alone may keep from holding, if the other is a constant.
ir::ValueId decided_by_sign(const ir::Module& module, const ir::Value& value) {
  const bool less = value.op == Op::Less || value.op == Op::LessEqual;
  const bool strict = value.op == Op::Less || value.op == Op::Greater;
  const ir::ValueId low = value.operands[less ? 0 : 1];
  const ir::ValueId high = value.operands[less ? 1 : 0];
  const auto clears_zero = [&](double gap) { return strict ? gap > 0 : gap >= 0; };
  if (ir::literal_of(module, low) && clears_zero(-range_of(module, low).low) && shows_sign(module, high)) return high;
  const bool may_hold = ir::literal_of(module, high) && clears_zero(range_of(module, high).high);
  // `abs(x) < 1` is common, and its sign decides nothing.
  return may_hold && range_of(module, low).low < 0 && shows_sign(module, low) ? low : ir::ValueId{};
}

}  // namespace

void keep_nans_unordered(ir::Module& module, Target target) {
  if (module.float_mode == FloatMode::Fast) return;
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    const bool strict = value.op == Op::Less || value.op == Op::Greater;
    const bool orders = strict || value.op == Op::LessEqual || value.op == Op::GreaterEqual;
    if (!orders && value.op != Op::Equal && value.op != Op::NotEqual) return std::nullopt;
    const ir::ValueId first = value.operands[0];
    if (!is_float(module.type_of(first).scalar)) return std::nullopt;
    if (target == Target::Wgsl && first == value.operands[1] && !strict) {
      return value.op == Op::NotEqual ? is_nan(first) : !is_nan(first);
    }
    const ir::ValueId tested = orders ? decided_by_sign(module, value) : ir::ValueId{};
    if (tested == ir::ValueId{}) return std::nullopt;
    return apply(value.op, operands_of(value)) && !is_nan(tested);
  });
}

}  // namespace spate::passes
