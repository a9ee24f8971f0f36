#include "spate/compiler/passes/hide_predicates.hpp"

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/passes/polyfill/opaque.hpp"
#include "spate/compiler/passes/polyfill/writer.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using ir::Op;

bool is_predicate(const ir::Module& module, const ir::Value& value) {
  if (value.op == Op::Convert) return module.type_of(value.operands[0]).scalar == Scalar::Bool;
  return value.op == Op::Select && ir::literal_of(module, value.operands[1]) &&
         ir::literal_of(module, value.operands[2]);
}

}  // namespace

void hide_predicates(ir::Module& module) {
  if (module.float_mode == FloatMode::Fast) return;
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    if (value.op == Op::UnpackHalf2 && is_predicate(module, module[value.operands[0]])) {
      return apply(value.op, {as(Scalar::U32, opaque(as(Scalar::F32, value.operands[0])))});
    }
    const ir::Type& type = module[value.type];
    if (module.float_mode != FloatMode::Exact || !type.is_scalar_or_vector() || !is_float(type.scalar))
      return std::nullopt;
    const auto hidden = [&](const Expr& x) { return native(to(type.scalar, opaque(to(Scalar::F32, x)))); };
    const std::vector<Expr> x = operands_of(value);
    if (value.op == Op::Negate) return -hidden(x[0]);
    if (!is_predicate(module, value)) return std::nullopt;
    if (value.op == Op::Convert) return select(x[0], to(type.scalar, 1), hidden(to(type.scalar, 0)));
    return select(x[0], x[1], hidden(x[2]));
  });
}

}  // namespace spate::passes
