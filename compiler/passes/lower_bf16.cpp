#include "spate/compiler/passes/lower_bf16.hpp"

#include <algorithm>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/expand_builtins.hpp"
#include "spate/compiler/passes/polyfill/float_bits.hpp"
#include "spate/compiler/passes/retype.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using enum Scalar;
using ir::Op;

constexpr uint32_t kUpperHalf = 0xFFFF0000;

Expr round_to_bf16(Writer& w, const Expr& x) {
  const Expr bits = w.let("bits", bits_of(x));
  return from_bits(select(is_nan(x), bits | 0x400000, bits + 0x7FFF + ((bits >> 16) & 1)) & kUpperHalf);
}
constexpr Polyfill kRoundToBf16{"round_to_bf16", {"x"}, round_to_bf16};

bool is_bf16(const ir::Type& type) { return type.is_scalar_or_vector() && type.scalar == BF16; }

bool mentions_bf16(const ir::Module& module) {
  for (uint32_t i = 0; i < module.types.size(); ++i) {
    if (is_bf16(module[ir::TypeId{i}])) return true;
  }
  return false;
}

/// Whether the result is a bf16 already when the operands are.
bool needs_no_rounding(Op op) {
  constexpr std::array kOps{Op::Negate,
                            Op::Abs,
                            Op::Min,
                            Op::Max,
                            Op::Floor,
                            Op::Ceil,
                            Op::Round,
                            Op::Trunc,
                            Op::Remainder,
                            Op::SubgroupMin,
                            Op::SubgroupMax,
                            Op::SubgroupFirst,
                            Op::SubgroupShuffle,
                            Op::SubgroupShuffleXor};
  return std::ranges::contains(kOps, op);
}

/// The f32s that the bits of `value` stand for, read as `count` bf16s.
Expr widen_bits(Writer& w, ir::ValueId value, uint32_t count) {
  const ir::Type& from = w.module.type_of(value);
  if (bytes_of(from.scalar) < 4 && (from.scalar == U16 || count % 2 != 0)) {
    return from_bits(to(U32, w.builder.bitcast(w.module.types.vector(U16, count), value)) << 16);
  }
  const Expr words = w.builder.bitcast(w.module.types.vector(U32, count / 2), value);
  std::vector<Expr> parts;
  for (uint32_t i = 0; i < count / 2; ++i) {
    const Expr word = words[i];
    parts.insert(parts.end(), {word << 16, word & kUpperHalf});
  }
  return from_bits(vector_of(parts));
}

/// The reverse: bf16s as the bits of another type.
Expr narrow_bits(Writer& w, ir::ValueId value, ir::TypeId type) {
  const uint32_t count = w.module.type_of(value).count;
  const Scalar scalar = w.module[type].scalar;
  const Expr bits = bits_of(to(F32, value));
  if (scalar == U16 || count % 2 != 0) return w.builder.bitcast(type, w.build(to(U16, bits >> 16)));
  std::vector<Expr> words;
  for (uint32_t i = 0; i < count; i += 2) words.push_back((bits[i] >> 16) | bits[i + 1]);
  return w.builder.bitcast(type, w.build(vector_of(words)));
}

/// Leaves bf16s only moved about, and converted to and from f32s that they hold exactly.
std::optional<Expr> compute_in_f32(Writer& w, const ir::Value& value) {
  const ir::Module& module = w.module;
  if (value.operands.empty()) return std::nullopt;
  const ir::ValueId first = value.operands[0];
  const bool takes = is_bf16(module.type_of(first));
  const bool gives = is_bf16(module[value.type]);
  if (takes == gives && (!takes || value.op == Op::Convert || value.op == Op::Bitcast)) return std::nullopt;
  if (value.op == Op::Bitcast) {
    return gives ? to(BF16, widen_bits(w, first, module[value.type].count)) : narrow_bits(w, first, value.type);
  }
  if (value.op == Op::Convert) {
    return gives ? to(BF16, kRoundToBf16({to(F32, first)})) : to(module[value.type].scalar, to(F32, first));
  }
  if (ir::info(value.op).signature.empty()) return std::nullopt;
  std::vector<Expr> operands = operands_of(value);
  for (Expr& operand : operands) {
    if (is_bf16(w.type_of(operand))) operand = to(F32, operand);
  }
  Expr result = apply(value.op, operands);
  if (!gives) return result;
  return to(BF16, needs_no_rounding(value.op) ? result : kRoundToBf16({result}));
}

void rename_bf16_to_f32(ir::Module& module) {
  const auto retype = [&](ir::TypeId& type) { type = replace_scalar(module.types, type, BF16, F32); };
  for (const ir::FunctionId function : ir::reached_functions(module, module.entry)) {
    retype(module[function].result);
    for (const ir::ValueId parameter : module[function].parameters) retype(module[parameter].type);
  }
  ir::rewrite(module, [&](ir::Builder& builder, ir::ValueId id) {
    ir::Value& value = module[id];
    retype(value.type);
    for (ir::ValueId& operand : value.operands) {
      if (const auto bits = module.constant_bits(operand); bits && is_bf16(module.type_of(operand))) {
        operand = builder.constant(module.types.scalar(F32), *bits << 16);
      }
    }
    const bool idle =
        (value.op == Op::Convert || value.op == Op::Bitcast) && module[value.operands[0]].type == value.type;
    return idle ? value.operands[0] : id;
  });
}

}  // namespace

void lower_bf16(ir::Module& module) {
  if (!mentions_bf16(module)) return;
  for (uint32_t i = 0; i < module.globals.size(); ++i) {
    const ir::GlobalId global{i};
    if (module.types.holds_scalar(module[global].type, BF16)) retype_global(module, global, BF16, U16);
  }
  // Each step of a compound builtin is rounded.
  expand_chosen_builtins(module, [&](const ir::Value& value) {
    return value.op != Op::Erf && ir::can_evaluate(value.op) && is_bf16(module[value.type]);
  });
  replace_instructions(module, compute_in_f32);
  rename_bf16_to_f32(module);
}

}  // namespace spate::passes
