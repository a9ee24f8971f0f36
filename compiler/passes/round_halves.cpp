#include "spate/compiler/passes/round_halves.hpp"

#include <algorithm>
#include <bit>
#include <utility>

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

/// The f16's bits if it is an infinity or a NaN, and otherwise 0.
Expr overflow_bits(Writer& w, const Expr& x) {
  constexpr uint32_t kLeastOverflow = std::bit_cast<uint32_t>(65520.0F);
  const Expr size = w.let("size", magnitude_of(x));
  return select(size < kLeastOverflow, 0, (sign_bit_of(x) >> 16) | 0x7C00 | (to(U32, size > kInfinityBits) << 9));
}
constexpr Polyfill kOverflowBits{"f16_overflow_bits", {"x"}, overflow_bits};

/// WGSL leaves open what packing gives past the largest f16, and Chromium gives a NaN.
Expr pack_any(Writer& w, const Expr& pair) {
  const Expr others = w.let("overflows", kOverflowBits({pair}));
  return native(apply(Op::PackHalf2, {kRoundToF16({select(others == 0, pair, 0)})})) | others[0] | (others[1] << 16);
}

/// The values that a driver may trace back to arithmetic. Any other has only been moved since it was an input, so no
/// driver knows what it was rounded from.
class ComputedValues {
 public:
  explicit ComputedValues(const ir::Module& module)
      : module_(module), values_(module.values.size()), results_(module.functions.size()) {
    const std::vector<ir::FunctionId> functions = ir::reached_functions(module, module.entry);
    while (std::exchange(changed_, false)) {
      for (const ir::FunctionId function : functions) {
        ir::walk(module, module[function].body, [&](ir::ValueId id) { visit(function, id); });
      }
    }
  }

  bool holds(ir::ValueId id) const { return id.index >= values_.size() || values_[id.index]; }

 private:
  void mark(std::vector<bool>::reference mark, bool computed) {
    changed_ |= computed && !mark;
    mark = mark || computed;
  }

  /// The pointer to a variable or a global stands for all that is ever stored in it.
  void visit(ir::FunctionId function, ir::ValueId id) {
    const ir::Value& value = module_[id];
    const std::span<const ir::ValueId> operands = value.operands;
    const auto any = [&](auto ids) { return std::ranges::any_of(ids, [&](ir::ValueId part) { return holds(part); }); };
    const auto root = [&] { return values_[ir::root_of(module_, operands[0]).index]; };
    if (value.calls()) {
      for (size_t i = 0; const ir::ValueId parameter : module_[value.callee()].parameters) {
        mark(values_[parameter.index], value.op != Op::Call || holds(operands[i++]));
      }
    }
    switch (value.op) {
      case Op::Element: return;
      case Op::Store: return mark(root(), holds(operands[1]));
      case Op::Return: return mark(results_[function.index], any(operands));
      case Op::Load: return mark(values_[id.index], root());
      case Op::Call: return mark(values_[id.index], results_[value.callee().index]);
      case Op::Extract: return mark(values_[id.index], holds(operands[0]));
      case Op::Select: return mark(values_[id.index], any(operands.subspan(1)));
      case Op::Variable:
      case Op::Bitcast:
      case Op::Construct: return mark(values_[id.index], any(operands));
      default:
        mark(values_[id.index], true);
        const bool through_pointer = !operands.empty() && module_.type_of(operands[0]).kind == ir::TypeKind::Pointer;
        if (through_pointer && info(value.op).is(ir::kWrites)) mark(root(), true);
    }
  }

  const ir::Module& module_;
  std::vector<bool> values_;
  std::vector<bool> results_;
  bool changed_ = true;
};

}  // namespace

void round_halves(ir::Module& module, Target target) {
  if (target == Target::Cuda || module.float_mode == FloatMode::Fast) return;
  const ComputedValues computed(module);
  replace_instructions(module, [&](Writer& w, const ir::Value& value) -> std::optional<Expr> {
    if (value.op == Op::Convert && module.type_of(value.operands[0]).scalar == F16 &&
        computed.holds(value.operands[0])) {
      return to(module[value.type].scalar, kRoundToF16(widened_operands_of(value)));
    }
    if (value.native) return std::nullopt;
    if (value.op == Op::PackHalf2 && target == Target::Wgsl) return pack_any(w, value.operands[0]);
    if (value.op == Op::PackHalf2) return native(apply(Op::PackHalf2, {kRoundToF16(operands_of(value))}));
    if (value.op != Op::Convert || module[value.type].scalar != F16) return std::nullopt;
    if (module.type_of(value.operands[0]).scalar == Bool) return std::nullopt;
    // An integer that an f32 must round is past the largest f16 anyway.
    const Expr x = to(F32, value.operands[0]);
    return native(target == Target::Wgsl ? to(F16, kRoundToF16({x})) : exact(to(F16, x)));
  });
}

}  // namespace spate::passes
