#include "spate/compiler/passes/guard_abs.hpp"

#include "spate/compiler/passes/polyfill/writer.hpp"
#include "spate/compiler/passes/value_range.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;

Expr unsigned_abs(Writer& w, const Expr& x) {
  const Expr bits = w.let("bits", as(Scalar::U32, x));
  return as(Scalar::I32, min(bits, 0 - bits));
}
constexpr Polyfill kAbs{"spate_abs", {"x"}, unsigned_abs};

}  // namespace

void guard_abs(ir::Module& module) {
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    if (value.op != ir::Op::Abs || module[value.type].scalar != Scalar::I32) return std::nullopt;
    if (!range_of(module, value.operands[0]).holds(INT32_MIN)) return std::nullopt;
    return kAbs({value.operands[0]});
  });
}

}  // namespace spate::passes
