#include "spate/compiler/passes/emulate_f16.hpp"

#include <bit>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/expand_builtins.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/polyfill/float_bits.hpp"
#include "spate/compiler/passes/retype.hpp"
#include "spate/compiler/passes/round_correctly.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using enum Scalar;
using ir::Op;

Expr unpack_low_half(Writer& /*w*/, const Expr& bits) { return apply(Op::UnpackHalf2, {bits})[0]; }
constexpr Polyfill kFromF16Bits{"from_f16_bits", {"bits"}, unpack_low_half};

Expr pack_low_half(Writer& /*w*/, const Expr& x) { return apply(Op::PackHalf2, {vector_of({x, 0})}); }
constexpr Polyfill kToF16Bits{"to_f16_bits", {"x"}, pack_low_half};

bool is_half(const ir::Type& type) { return type.is_scalar_or_vector() && type.scalar == F16; }

Expr unpacked(Writer& w, ir::ValueId operand) {
  if (!is_half(w.module.type_of(operand))) return operand;
  // Folded, so that later passes still see a constant.
  if (ir::literal_of(w.module, operand)) return to(F32, operand);
  return kFromF16Bits({to(U32, as(U16, operand))});
}

Expr packed(const Expr& x) { return as(F16, to(U16, kToF16Bits({x}))); }

/// Leaves f16s only moved about and bitcast.
std::optional<Expr> compute_unpacked(Writer& w, const ir::Value& value) {
  if (value.operands.empty() || (value.op != Op::Convert && ir::info(value.op).signature.empty())) return std::nullopt;
  const bool takes = is_half(w.module.type_of(value.operands[0]));
  const bool gives = is_half(w.module[value.type]);
  if (!takes && !gives) return std::nullopt;
  std::vector<Expr> operands;
  operands.reserve(value.operands.size());
  for (const ir::ValueId operand : value.operands) operands.push_back(unpacked(w, operand));
  Expr result = value.op == Op::Convert ? to(gives ? F32 : w.module[value.type].scalar, operands[0])
                                        : apply(value.op, std::move(operands));
  if (value.exact) result = exact(result);
  return gives ? packed(result) : result;
}

void rename_f16_to_u16(ir::Module& module) {
  const auto renamed = [&](ir::TypeId type) { return replace_scalar(module.types, type, F16, U16); };
  for (ir::GlobalId id{0}; id.index < module.globals.size(); ++id.index) retype(module, id, renamed(module[id].type));
  for (const ir::FunctionId id : ir::reached_functions(module, module.entry)) {
    ir::Function& function = module[id];
    function.result = renamed(function.result);
    for (const ir::ValueId parameter : function.parameters) module[parameter].type = renamed(module[parameter].type);
  }
  ir::rewrite(module, [&](ir::Builder& builder, ir::ValueId id) {
    ir::Value& value = module[id];
    for (ir::ValueId& operand : value.operands) {
      if (module[operand].op != Op::Constant) continue;
      operand = builder.constant(renamed(module[operand].type), module[operand].immediate);
    }
    value.type = renamed(value.type);
    return value.op == Op::Bitcast && module[value.operands[0]].type == value.type ? value.operands[0] : id;
  });
}

}  // namespace

void emulate_f16(ir::Module& module) {
  bool any = false;
  for (ir::TypeId type{0}; type.index < module.types.size(); ++type.index) any |= is_half(module[type]);
  if (!any) return;
  // Each step of a compound builtin is rounded, and an exact fma only once. For CUDA that pass does nothing but f16s.
  expand_chosen_builtins(module, [&](const ir::Value& value) {
    return is_half(module[value.type]) && ir::can_evaluate(value.op) && value.op != Op::Erf;
  });
  round_correctly(module, Target::Cuda, /*fma_is_fused=*/true);
  replace_instructions(module, compute_unpacked);
  rename_f16_to_u16(module);
}

void round_before_narrowing(ir::Module& module) {
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    if (value.op != Op::Convert || value.native || !is_half(module[value.type])) return std::nullopt;
    return native(to(F16, kFromF16Bits({kToF16Bits(widened_operands_of(value))})));
  });
}

}  // namespace spate::passes
