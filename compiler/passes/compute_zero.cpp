#include "spate/compiler/passes/compute_zero.hpp"

#include "spate/compiler/passes/polyfill/writer.hpp"

namespace spate::passes {

void compute_zero(ir::Module& module) {
  using polyfill::Expr;
  polyfill::replace_instructions(module, [&](polyfill::Writer& w, const ir::Value& value) -> std::optional<Expr> {
    if (value.op != ir::Op::Load) return std::nullopt;
    const ir::Value& place = module[value.operands[0]];
    if (place.op != ir::Op::Global || module[place.global()].role != ir::Role::Zero) return std::nullopt;
    // An odd number's square is 1 modulo 8.
    const Expr x = Expr(w.builder.op(ir::Op::GroupId))[0];
    return native((x * x) >> 2) & x & 1;
  });
}

}  // namespace spate::passes
