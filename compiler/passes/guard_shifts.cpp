#include "spate/compiler/passes/guard_shifts.hpp"

#include "spate/compiler/passes/polyfill/writer.hpp"
#include "spate/compiler/passes/value_range.hpp"

namespace spate::passes {

using namespace polyfill;
using ir::Op;

void guard_shifts(ir::Module& module) {
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    if ((value.op != Op::ShiftLeft && value.op != Op::ShiftRight) || value.native) return std::nullopt;
    const uint32_t width = bytes_of(module[value.type].scalar) * 8;
    if (range_of(module, value.operands[1]).high < width) return std::nullopt;
    return native(apply(value.op, {value.operands[0], Expr(value.operands[1]) & (width - 1)}));
  });
}

}  // namespace spate::passes
