#include "spate/compiler/passes/multiply_small_powers.hpp"

#include <algorithm>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/passes/polyfill/writer.hpp"

namespace spate::passes {

using namespace polyfill;

void multiply_small_powers(ir::Module& module) {
  if (module.float_mode == FloatMode::Exact) return;
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    if (value.op != ir::Op::Pow) return std::nullopt;
    const auto exponent = ir::literal_of(module, value.operands[1]);
    if (!exponent) return std::nullopt;
    const auto bits = std::span(exponent->bits).first(exponent->count);
    if (std::ranges::count(bits, bits[0]) != exponent->count) return std::nullopt;
    const double power = ir::to_number(exponent->scalar, bits[0]);
    if (power != 2 && power != 3 && power != 4) return std::nullopt;
    const Expr x = to(Scalar::F32, value.operands[0]);
    const Expr square = x * x;
    return to(exponent->scalar, power == 2 ? square : square * (power == 3 ? x : square));
  });
}

}  // namespace spate::passes
