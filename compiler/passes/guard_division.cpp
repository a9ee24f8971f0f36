#include "spate/compiler/passes/guard_division.hpp"

#include <bit>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/passes/polyfill/opaque.hpp"
#include "spate/compiler/passes/polyfill/writer.hpp"
#include "spate/compiler/passes/value_range.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using ir::Op;

bool divides_integers(const ir::Module& module, const ir::Value& value) {
  return (value.op == Op::Divide || value.op == Op::Remainder) && !value.native && !is_float(module[value.type].scalar);
}

void divide_by_components(ir::Module& module) {
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    if (!divides_integers(module, value) || module[value.type].count == 1) return std::nullopt;
    const std::vector<Expr> x = operands_of(value);
    std::vector<Expr> components;
    components.reserve(module[value.type].count);
    for (uint32_t i = 0; i < module[value.type].count; ++i) components.push_back(apply(value.op, {x[0][i], x[1][i]}));
    return vector_of(std::move(components));
  });
}

}  // namespace

void guard_division(ir::Module& module, Target target, bool int64_is_native) {
  if (target != Target::Cuda) divide_by_components(module);
  replace_instructions(module, [&](Writer& w, const ir::Value& value) -> std::optional<Expr> {
    if (!divides_integers(module, value)) return std::nullopt;
    const Scalar scalar = module[value.type].scalar;
    const Range dividends = range_of(module, value.operands[0]);
    const Range divisors = range_of(module, value.operands[1]);
    const int64_t smallest = scalar == Scalar::I32 ? INT32_MIN : INT64_MIN;
    const bool may_overflow = divisors.holds(-1) && dividends.holds(static_cast<double>(smallest));
    const bool may_be_negative = dividends.low < 0 || divisors.low < 0;
    const bool is_wide_in_spirv = target == Target::Spirv && int64_is_native && bytes_of(scalar) == 8;
    const bool from_quotient =
        value.op == Op::Remainder && target != Target::Cuda && (may_be_negative || is_wide_in_spirv);
    // WGSL's own division is total, but a constant zero divisor is an error there.
    const bool total = target == Target::Wgsl && bytes_of(scalar) == 4 && !ir::literal_of(module, value.operands[1]);
    if (!from_quotient && (total || (!may_overflow && !divisors.holds(0)))) return std::nullopt;

    const Expr a = value.operands[0];
    Expr b = value.operands[1];
    if (may_overflow) {
      b = select(b == 0 || (b == -1 && a == smallest), 1, b);
    } else if (divisors.holds(0)) {
      b = divisors.low >= 0 ? max(b, 1) : select(b == 0, 1, b);
    }
    if (!from_quotient) return native(apply(value.op, {a, b}));
    const bool hidden = is_wide_in_spirv && !std::has_single_bit(module.constant_bits(value.operands[1]).value_or(0));
    return a - native(a / b) * (hidden ? opaque_integer(w, scalar, b) : b);
  });
}

}  // namespace spate::passes
