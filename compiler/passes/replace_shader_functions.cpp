#include "spate/compiler/passes/replace_shader_functions.hpp"

#include <cmath>

#include "spate/compiler/passes/polyfill/elementary.hpp"
#include "spate/compiler/passes/polyfill/writer.hpp"
#include "spate/compiler/passes/value_range.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using ir::Op;

bool driver_will_do(const ir::Module& module, const ir::Value& value) {
  switch (value.op) {
    case Op::Exp:
    case Op::Exp2:
    case Op::Log:
    case Op::Log2: return true;
    case Op::Pow: {
      const Range base = range_of(module, value.operands[0]);
      return !base.nan && base.low > 0 && std::isfinite(base.high) && !base.holds(1);
    }
    default: return value.native;
  }
}

}  // namespace

void replace_shader_functions(ir::Module& module) {
  if (module.float_mode != FloatMode::Default) return;
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    if (!ir::info(value.op).is(ir::kApproximate) || driver_will_do(module, value)) return std::nullopt;
    return to(module[value.type].scalar, elementary_function(value.op, widened_operands_of(value)));
  });
}

}  // namespace spate::passes
