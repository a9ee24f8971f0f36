#include "spate/compiler/passes/hide_exact_values.hpp"

#include <algorithm>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/passes/polyfill/float_bits.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using ir::Op;

ir::ValueId zero_uniform(ir::Builder& builder) {
  ir::Module& module = builder.module;
  for (const ir::Global& global : module.globals) {
    if (global.role == ir::Role::Zero) return global.pointer;
  }
  const ir::GlobalId added = builder.add_global({.name = "opaque_zero",
                                                 .space = ir::Space::Uniform,
                                                 .type = module.types.scalar(Scalar::U32),
                                                 .role = ir::Role::Zero});
  return module[added].pointer;
}

bool has_constant_zero(const ir::Module& module, ir::ValueId value) {
  const auto literal = ir::literal_of(module, value);
  return literal && std::ranges::any_of(std::span(literal->bits).first(literal->count),
                                        [](uint64_t bits) { return (bits & ~kSignBit) == 0; });
}

}  // namespace

void hide_exact_values(ir::Module& module) {
  replace_instructions(module, [&](Writer& w, const ir::Value& value) -> std::optional<Expr> {
    const bool arithmetic = value.op == Op::Add || value.op == Op::Subtract || value.op == Op::Multiply;
    if (!arithmetic || module[value.type].scalar != Scalar::F32) return std::nullopt;
    if (!value.exact && module.float_mode != FloatMode::Exact) return std::nullopt;
    const Expr zero = w.load(zero_uniform(w.builder));
    const auto hidden = [&](const Expr& x) { return from_bits(bits_of(x) ^ zero); };
    std::vector<Expr> operands;
    operands.reserve(value.operands.size());
    for (const ir::ValueId operand : value.operands) {
      operands.push_back(has_constant_zero(module, operand) ? hidden(operand) : operand);
    }
    return hidden(apply(value.op, operands));
  });
}

}  // namespace spate::passes
