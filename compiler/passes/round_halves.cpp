#include "spate/compiler/passes/round_halves.hpp"

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/polyfill/float_bits.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using enum Scalar;
using ir::Op;

/// Scales by a power of two so that an f16's last place is 1, rounds, and scales back.
Expr round_to_f16(Writer& w, const Expr& x) {
  const Expr exponent = w.let("exponent", clamp(bits_of(x) & kInfinityBits, 113U << 23, 143U << 23));
  const Expr units = w.let("units", round(x * from_bits((264U << 23) - exponent)));
  const Expr overflow = from_bits(sign_bit_of(x) | kInfinityBits);
  return select(abs(x) >= 65520, overflow, units * from_bits(exponent - (10U << 23)));
}
constexpr Polyfill kRoundToF16{"round_to_f16", {"x"}, round_to_f16};

/// Whether it comes straight from memory that the kernel can't write, so that no driver knows what it was rounded from.
bool is_input(const ir::Module& module, ir::ValueId id) {
  const ir::Value& value = module[id];
  if (value.op == Op::Extract || value.op == Op::Bitcast) return is_input(module, value.operands[0]);
  if (value.op != Op::Load) return false;
  const ir::Value& root = module[ir::root_of(module, value.operands[0])];
  return root.op == Op::Global && module[root.global()].space != ir::Space::Workgroup &&
         !module[root.global()].writable;
}

}  // namespace

void round_halves(ir::Module& module, Target target) {
  if (target == Target::Cuda || module.float_mode == FloatMode::Fast) return;
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    if (value.op == Op::Convert && module.type_of(value.operands[0]).scalar == F16 &&
        !is_input(module, value.operands[0])) {
      return to(module[value.type].scalar, kRoundToF16(widened_operands_of(value)));
    }
    if (value.native) return std::nullopt;
    if (value.op == Op::PackHalf2) return native(apply(Op::PackHalf2, {kRoundToF16(operands_of(value))}));
    if (value.op != Op::Convert || module[value.type].scalar != F16) return std::nullopt;
    if (module.type_of(value.operands[0]).scalar == Bool) return std::nullopt;
    // An integer that an f32 must round is past the largest f16 anyway.
    const Expr x = to(F32, value.operands[0]);
    return native(target == Target::Wgsl ? to(F16, kRoundToF16({x})) : exact(to(F16, x)));
  });
}

}  // namespace spate::passes
