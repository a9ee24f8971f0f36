#include "spate/compiler/passes/saturate_conversions.hpp"

#include <cmath>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/passes/polyfill/float_bits.hpp"
#include "spate/compiler/passes/value_range.hpp"

namespace spate::passes {
namespace {

using namespace polyfill;
using enum Scalar;

/// Of a number that the result can hold. NVIDIA's Vulkan driver saturates the low word of its own conversion.
Expr by_words(Scalar scalar, const Expr& x) {
  const Expr size = abs(x);
  const Expr high = floor(size * 0x1p-32);
  const Expr low = native(to(U32, size - high * 0x1p32));
  const Expr wide = to(scalar, (to(U64, native(to(U32, high))) << 32) | to(U64, low));
  return is_signed(scalar) ? select(x < 0, -wide, wide) : wide;
}

/// To an integer of 32 or 64 bits, with only the guards that the range calls for.
Expr saturate(Scalar scalar, const Expr& x, const Range& range, Target target) {
  const auto convert = [&](const Expr& fitting) {
    return target == Target::Spirv && bytes_of(scalar) == 8 ? by_words(scalar, fitting) : native(to(scalar, fitting));
  };
  const double limit = std::exp2((bytes_of(scalar) * 8) - (is_signed(scalar) ? 1 : 0));
  Expr safe = x;
  if (!is_signed(scalar)) {
    if (range.nan || range.low < 0) safe = select(x > 0, x, 0);
  } else {
    if (range.low < -limit) safe = native(max(safe, -limit));
    if (range.nan) safe = select(is_nan(x), 0, safe);
  }
  if (range.high < limit) return convert(safe);
  // The largest integer is no f32, so the largest f32 that converts falls short of it.
  const Expr converted = convert(native(min(safe, limit * (1 - 0x1p-24))));
  return select(safe >= limit, ir::from_number(scalar, kInfinity), converted);
}

}  // namespace

void saturate_conversions(ir::Module& module, Target target) {
  replace_instructions(module, [&](Writer&, const ir::Value& value) -> std::optional<Expr> {
    if (value.op != ir::Op::Convert || value.native) return std::nullopt;
    const Scalar scalar = module[value.type].scalar;
    if (!is_float(module.type_of(value.operands[0]).scalar) || !is_integer(scalar)) return std::nullopt;
    const Range range = range_of(module, value.operands[0]);
    const Expr x = to(F32, value.operands[0]);
    const bool trusted = module.float_mode == FloatMode::Fast || target == Target::Cuda;
    if (bytes_of(scalar) < 4) {
      const Expr word = trusted ? native(to(U32, x)) : saturate(U32, x, range, target);
      return to(scalar, min(word, ir::from_number(scalar, kInfinity)));
    }
    if (!trusted) return saturate(scalar, x, range, target);
    if (module.float_mode == FloatMode::Fast || bytes_of(scalar) == 4 || !range.nan) return std::nullopt;
    return native(to(scalar, select(is_nan(x), 0, x)));
  });
}

}  // namespace spate::passes
