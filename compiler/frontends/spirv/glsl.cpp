#include <algorithm>
#include <array>
#include <numbers>

#include <spirv/unified1/GLSL.std.450.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/operations.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;

constexpr size_t kFirst = 2;  // After the instruction set and the instruction's number.

struct DirectFunction {
  GLSLstd450 from;
  Op to;
  Sign sign = Sign::OfResult;
};

constexpr auto kDirectFunctions = std::to_array<DirectFunction>({
    {GLSLstd450Round, Op::Round},
    {GLSLstd450RoundEven, Op::Round},
    {GLSLstd450Trunc, Op::Trunc},
    {GLSLstd450FAbs, Op::Abs},
    {GLSLstd450SAbs, Op::Abs, Sign::Signed},
    {GLSLstd450FSign, Op::Sign},
    {GLSLstd450SSign, Op::Sign, Sign::Signed},
    {GLSLstd450Floor, Op::Floor},
    {GLSLstd450Ceil, Op::Ceil},
    {GLSLstd450Fract, Op::Fract},
    {GLSLstd450Sin, Op::Sin},
    {GLSLstd450Cos, Op::Cos},
    {GLSLstd450Tan, Op::Tan},
    {GLSLstd450Asin, Op::Asin},
    {GLSLstd450Acos, Op::Acos},
    {GLSLstd450Atan, Op::Atan},
    {GLSLstd450Sinh, Op::Sinh},
    {GLSLstd450Cosh, Op::Cosh},
    {GLSLstd450Tanh, Op::Tanh},
    {GLSLstd450Atan2, Op::Atan2},
    {GLSLstd450Pow, Op::Pow},
    {GLSLstd450Exp, Op::Exp},
    {GLSLstd450Log, Op::Log},
    {GLSLstd450Exp2, Op::Exp2},
    {GLSLstd450Log2, Op::Log2},
    {GLSLstd450Sqrt, Op::Sqrt},
    {GLSLstd450InverseSqrt, Op::InverseSqrt},
    {GLSLstd450FMin, Op::Min},
    {GLSLstd450NMin, Op::Min},
    {GLSLstd450UMin, Op::Min, Sign::Unsigned},
    {GLSLstd450SMin, Op::Min, Sign::Signed},
    {GLSLstd450FMax, Op::Max},
    {GLSLstd450NMax, Op::Max},
    {GLSLstd450UMax, Op::Max, Sign::Unsigned},
    {GLSLstd450SMax, Op::Max, Sign::Signed},
    {GLSLstd450FClamp, Op::Clamp},
    {GLSLstd450NClamp, Op::Clamp},
    {GLSLstd450UClamp, Op::Clamp, Sign::Unsigned},
    {GLSLstd450SClamp, Op::Clamp, Sign::Signed},
    {GLSLstd450FMix, Op::Mix},
    {GLSLstd450Step, Op::Step},
    {GLSLstd450SmoothStep, Op::Smoothstep},
    {GLSLstd450Fma, Op::Fma},
    {GLSLstd450PackHalf2x16, Op::PackHalf2},
    {GLSLstd450UnpackHalf2x16, Op::UnpackHalf2, Sign::Unsigned},
    {GLSLstd450Length, Op::Length},
    {GLSLstd450Distance, Op::Distance},
    {GLSLstd450Cross, Op::Cross},
    {GLSLstd450Normalize, Op::Normalize},
});

/// Writes the instructions that the IR lacks in terms of those that it has.
class Expander {
 public:
  explicit Expander(const Site& site) : site_(site), writer_(site.writer), x_(site.operand(kFirst)) {}

  ValueId expand() {
    switch (site_.instruction[1]) {
      case GLSLstd450Radians: return times(x_, std::numbers::pi / 180);
      case GLSLstd450Degrees: return times(x_, 180 / std::numbers::pi);
      case GLSLstd450Asinh: return op(Op::Multiply, op(Op::Sign, x_), inverse_hyperbolic(op(Op::Abs, x_), 1));
      case GLSLstd450Acosh: return inverse_hyperbolic(x_, -1);
      case GLSLstd450Atanh: {
        const ValueId above = plus(x_, 1);
        return times(op(Op::Log, op(Op::Divide, above, op(Op::Subtract, site_.number(x_, 1), x_))), 0.5);
      }
      case GLSLstd450ModfStruct: {
        const ValueId whole = op(Op::Trunc, x_);
        return writer_.construct(site_.types[site_.instruction.type], {op(Op::Subtract, x_, whole), whole});
      }
      case GLSLstd450Modf: return op(Op::Subtract, x_, op(Op::Trunc, x_));
      case GLSLstd450Ldexp: return scale_by_power();
      case GLSLstd450FindILsb: {
        const ValueId none = op(Op::Equal, x_, site_.number(x_, 0));
        const ValueId zeros = op(Op::TrailingZeros, x_);
        return writer_.select(none, site_.number(x_, -1), zeros);
      }
      case GLSLstd450FindUMsb: return highest_bit(x_);
      case GLSLstd450FindSMsb: {
        const ValueId value = site_.operand(kFirst, Sign::Signed);
        return highest_bit(op(Op::Xor, value, op(Op::ShiftRight, value, counts(31))));
      }
      case GLSLstd450Reflect: {
        const ValueId normal = site_.operand(kFirst + 1);
        return op(Op::Subtract, x_, op(Op::Multiply, spread(times(inner(normal, x_), 2)), normal));
      }
      case GLSLstd450PackUnorm4x8: return pack(8, Scalar::U32);
      case GLSLstd450PackSnorm4x8: return pack(8, Scalar::I32);
      case GLSLstd450PackUnorm2x16: return pack(16, Scalar::U32);
      case GLSLstd450PackSnorm2x16: return pack(16, Scalar::I32);
      case GLSLstd450UnpackUnorm4x8: return unpack(8, Scalar::U32);
      case GLSLstd450UnpackSnorm4x8: return unpack(8, Scalar::I32);
      case GLSLstd450UnpackUnorm2x16: return unpack(16, Scalar::U32);
      case GLSLstd450UnpackSnorm2x16: return unpack(16, Scalar::I32);
      case GLSLstd450Frexp: return split_exponent().first;
      case GLSLstd450FrexpStruct: {
        const auto [fraction, exponent] = split_exponent();
        const Scalar integer = writer_.module[site_.result_type().members[1].type].scalar;
        return writer_.construct(site_.types[site_.instruction.type], {fraction, writer_.convert(integer, exponent)});
      }
      case GLSLstd450Refract: return refract();
      case GLSLstd450FaceForward: {
        const ValueId incident = site_.operand(kFirst + 1);
        const ValueId cosine = inner(site_.operand(kFirst + 2), incident);
        const ValueId faces = op(Op::Less, cosine, site_.number(cosine, 0));
        return writer_.select(faces, x_, op(Op::Negate, x_));
      }
      case GLSLstd450Determinant:
      case GLSLstd450MatrixInverse: return translate_matrix(site_);
      case GLSLstd450PackDouble2x32:
      case GLSLstd450UnpackDouble2x32: fail("64-bit floats (double) are not supported; use float");
      default: fail("the instruction {} of GLSL.std.450 is not supported", site_.instruction[1]);
    }
  }

  /// frexp, as in C. It works on the bits, so a subnormal is right even where arithmetic would flush it.
  std::pair<ValueId, ValueId> split_exponent() const {
    const ValueId wide = writer_.convert(Scalar::F32, x_);
    const ValueId bits =
        writer_.bitcast(writer_.module.types.with_scalar(writer_.module[wide].type, Scalar::U32), wide);
    const ValueId size = op(Op::And, bits, counts(0x7FFFFFFF));
    const ValueId lift = op(Op::Subtract, op(Op::Max, op(Op::LeadingZeros, size), counts(8)), counts(8));
    const ValueId normal = op(Op::ShiftLeft, size, lift);
    const ValueId biased = op(Op::Subtract, op(Op::ShiftRight, normal, counts(23)), lift);
    const ValueId frame = op(Op::Or, op(Op::Xor, bits, size), counts(0x3F000000));
    const ValueId fraction = op(Op::Or, frame, op(Op::And, normal, counts(0x7FFFFF)));
    const ValueId ordinary = op(Op::Less, op(Op::Subtract, size, counts(1)), counts(0x7F7FFFFF));
    const ValueId exponent = writer_.select(ordinary, op(Op::Subtract, biased, counts(126)), counts(0));
    const ValueId chosen = writer_.bitcast(writer_.module[wide].type, writer_.select(ordinary, fraction, bits));
    return {writer_.convert(site_.type_of(x_).scalar, chosen), writer_.convert(Scalar::I32, exponent)};
  }

 private:
  template <typename... Operands>
  ValueId op(Op which, Operands... operands) const {
    return site_.op(which, {operands...});
  }
  ValueId plus(ValueId value, double term) const { return op(Op::Add, value, site_.number(value, term)); }
  ValueId times(ValueId value, double factor) const { return op(Op::Multiply, value, site_.number(value, factor)); }
  ValueId spread(ValueId scalar) const { return writer_.splat(scalar, site_.type_of(x_).count); }
  ValueId counts(uint32_t count) const { return spread(writer_.u32(count)); }
  ValueId clamp(ValueId value, double low, double high) const {
    return site_.op(Op::Clamp, {value, site_.number(value, low), site_.number(value, high)});
  }

  ValueId inner(ValueId a, ValueId b) const { return op(site_.type_of(a).count == 1 ? Op::Multiply : Op::Dot, a, b); }

  ValueId refract() const {
    const ValueId normal = site_.operand(kFirst + 1);
    const ValueId ratio = writer_.convert(site_.type_of(x_).scalar, site_.operand(kFirst + 2));
    const ValueId cosine = inner(normal, x_);
    const ValueId one = site_.number(ratio, 1);
    const ValueId sine_squared = op(Op::Subtract, one, op(Op::Multiply, cosine, cosine));
    const ValueId k = op(Op::Subtract, one, op(Op::Multiply, op(Op::Multiply, ratio, ratio), sine_squared));
    const ValueId root = op(Op::Sqrt, k);
    const ValueId along = op(Op::Multiply, spread(op(Op::Add, op(Op::Multiply, ratio, cosine), root)), normal);
    const ValueId bent = op(Op::Subtract, op(Op::Multiply, spread(ratio), x_), along);
    const ValueId reflects = op(Op::Less, k, site_.number(k, 0));
    return writer_.select(reflects, site_.number(x_, 0), bent);
  }

  /// log(x + sqrt(x² + term)), or log(2x) where the square would overflow.
  ValueId inverse_hyperbolic(ValueId x, double term) const {
    const ValueId large = op(Op::Greater, x, site_.number(x, site_.type_of(x).scalar == Scalar::F16 ? 128 : 1e9));
    const ValueId near = op(Op::Log, op(Op::Add, x, op(Op::Sqrt, plus(op(Op::Multiply, x, x), term))));
    return writer_.select(large, plus(op(Op::Log, x), std::numbers::ln2), near);
  }

  ValueId highest_bit(ValueId value) const {
    const ValueId zeros = op(Op::LeadingZeros, value);
    return op(Op::Subtract, site_.number(value, 31), zeros);
  }

  /// ldexp, in two exact steps, since a power of two may be out of range when the product isn't.
  ValueId scale_by_power() const {
    const ValueId exponent = clamp(writer_.convert(Scalar::I32, site_.operand(kFirst + 1, Sign::Signed)), -252, 254);
    const ValueId half = op(Op::ShiftRight, exponent, counts(1));
    ValueId value = writer_.convert(Scalar::F32, x_);
    for (const ValueId step : {half, op(Op::Subtract, exponent, half)}) {
      const ValueId biased = plus(step, 127);
      const ValueId power = writer_.bitcast(writer_.module[value].type, op(Op::ShiftLeft, biased, counts(23)));
      value = op(Op::Multiply, value, power);
    }
    return writer_.convert(site_.type_of(x_).scalar, value);
  }

  static double largest(uint32_t width, Scalar scalar) { return (1U << (is_signed(scalar) ? width - 1 : width)) - 1; }

  ValueId pack(uint32_t width, Scalar scalar) const {
    const ValueId scaled = times(clamp(x_, is_signed(scalar) ? -1 : 0, 1), largest(width, scalar));
    const ValueId fields = writer_.convert(Scalar::U32, writer_.convert(scalar, op(Op::Round, scaled)));
    ValueId word = writer_.u32(0);
    for (uint32_t index = 0; index < 32 / width; ++index) {
      const ValueId field = op(Op::And, writer_.extract(fields, index), writer_.u32((1U << width) - 1));
      word = op(Op::Or, word, op(Op::ShiftLeft, field, writer_.u32(index * width)));
    }
    return word;
  }

  ValueId unpack(uint32_t width, Scalar scalar) const {
    const ValueId word = writer_.convert(scalar, x_);
    std::vector<ValueId> parts(32 / width);
    for (uint32_t index = 0; index < parts.size(); ++index) {
      parts[index] =
          writer_.convert(Scalar::F32, op(Op::ExtractBits, word, writer_.u32(index * width), writer_.u32(width)));
    }
    const ValueId fields = writer_.construct(site_.types[site_.instruction.type], std::move(parts));
    return clamp(op(Op::Divide, fields, site_.number(fields, largest(width, scalar))), -1, 1);
  }

  const Site& site_;
  Writer& writer_;
  ValueId x_;
};

}  // namespace

ValueId glsl_second_result(const Site& site, Scalar scalar) {
  if (site.instruction[1] == GLSLstd450Modf) return site.op(Op::Trunc, {site.operand(kFirst)});
  return site.writer.convert(scalar, Expander(site).split_exponent().second);
}

ValueId translate_glsl(const Site& site) {
  const auto* direct = std::ranges::find(kDirectFunctions, site.instruction[1], &DirectFunction::from);
  return site.as_result(direct == kDirectFunctions.end() ? Expander(site).expand()
                                                         : site.apply(direct->to, direct->sign, kFirst));
}

}  // namespace spate::spirv_frontend
