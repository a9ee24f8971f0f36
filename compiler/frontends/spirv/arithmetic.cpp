#include <algorithm>
#include <array>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/operations.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::Op;
using ir::ValueId;
using enum Sign;

struct Direct {
  SpvOp from;
  Op to;
  Sign sign = OfResult;
  bool inverted = false;
};

constexpr auto kDirect = std::to_array<Direct>({
    {SpvOpSNegate, Op::Negate},
    {SpvOpFNegate, Op::Negate},
    {SpvOpIAdd, Op::Add},
    {SpvOpFAdd, Op::Add},
    {SpvOpISub, Op::Subtract},
    {SpvOpFSub, Op::Subtract},
    {SpvOpIMul, Op::Multiply},
    {SpvOpFMul, Op::Multiply},
    {SpvOpUDiv, Op::Divide, Unsigned},
    {SpvOpSDiv, Op::Divide, Signed},
    {SpvOpFDiv, Op::Divide},
    {SpvOpUMod, Op::Remainder, Unsigned},
    {SpvOpSRem, Op::Remainder, Signed},
    {SpvOpFRem, Op::Remainder},
    {SpvOpFMod, Op::Mod},
    {SpvOpDot, Op::Dot},
    {SpvOpNot, Op::Not},
    {SpvOpBitwiseAnd, Op::And},
    {SpvOpBitwiseOr, Op::Or},
    {SpvOpBitwiseXor, Op::Xor},
    {SpvOpBitCount, Op::CountOnes, Unsigned},
    {SpvOpBitReverse, Op::ReverseBits},
    {SpvOpLogicalNot, Op::Not},
    {SpvOpLogicalAnd, Op::And},
    {SpvOpLogicalOr, Op::Or},
    {SpvOpLogicalEqual, Op::Equal},
    {SpvOpLogicalNotEqual, Op::NotEqual},
    {SpvOpAny, Op::Any},
    {SpvOpAll, Op::All},
    {SpvOpIsNan, Op::IsNan},
    {SpvOpIsInf, Op::IsInf},
    {SpvOpIEqual, Op::Equal},
    {SpvOpINotEqual, Op::NotEqual},
    {SpvOpULessThan, Op::Less, Unsigned},
    {SpvOpSLessThan, Op::Less, Signed},
    {SpvOpULessThanEqual, Op::LessEqual, Unsigned},
    {SpvOpSLessThanEqual, Op::LessEqual, Signed},
    {SpvOpUGreaterThan, Op::Greater, Unsigned},
    {SpvOpSGreaterThan, Op::Greater, Signed},
    {SpvOpUGreaterThanEqual, Op::GreaterEqual, Unsigned},
    {SpvOpSGreaterThanEqual, Op::GreaterEqual, Signed},
    {SpvOpFOrdEqual, Op::Equal},
    {SpvOpFUnordNotEqual, Op::NotEqual},
    {SpvOpFOrdLessThan, Op::Less},
    {SpvOpFOrdLessThanEqual, Op::LessEqual},
    {SpvOpFOrdGreaterThan, Op::Greater},
    {SpvOpFOrdGreaterThanEqual, Op::GreaterEqual},
    {SpvOpFUnordLessThan, Op::GreaterEqual, OfResult, true},
    {SpvOpFUnordLessThanEqual, Op::Greater, OfResult, true},
    {SpvOpFUnordGreaterThan, Op::LessEqual, OfResult, true},
    {SpvOpFUnordGreaterThanEqual, Op::Less, OfResult, true},
});

/// The operand of a conversion or a bitcast from `scalar`, if the value is one.
ValueId behind(const Site& site, ValueId value, Op op, Scalar scalar) {
  if (!value || site.writer.module[value].op != op) return {};
  const ValueId operand = site.writer.module[value].operands[0];
  return site.type_of(operand).scalar == scalar && site.type_of(operand).count == site.type_of(value).count ? operand
                                                                                                            : ValueId{};
}

ValueId per_component(const Site& site, ValueId value, Scalar result, const std::function<ValueId(ValueId)>& change) {
  std::vector<ValueId> parts(site.type_of(value).count);
  for (uint32_t index = 0; index < parts.size(); ++index) parts[index] = change(site.writer.part(value, index));
  const ir::TypeId type = site.writer.module.types.with_scalar(site.writer.module[value].type, result);
  return site.writer.construct(type, std::move(parts));
}

// Slang spells f16tof32 and f32tof16 with 16-bit types. Packing gives the same bits, and needs no such feature.

ValueId convert_float(const Site& site) {
  Writer& writer = site.writer;
  const ValueId source = site.value_of(site.instruction[0]);
  const ValueId word = behind(site, behind(site, source, Op::Bitcast, Scalar::U16), Op::Convert, Scalar::U32);
  const Scalar wanted = site.result_type().scalar;
  if (!word || site.type_of(source).scalar != Scalar::F16 || wanted != Scalar::F32) {
    return writer.convert(wanted, site.operand(0));
  }
  return per_component(site, writer.reach(word), wanted,
                       [&](ValueId bits) { return writer.extract(writer.op(Op::UnpackHalf2, {bits}), 0); });
}

ValueId bitcast(const Site& site) {
  Writer& writer = site.writer;
  ir::Types& types = writer.module.types;
  const ValueId source = site.value_of(site.instruction[0]);
  const ir::TypeId result = site.types[site.instruction.type];
  const Scalar from = site.types.stored_scalar(site.binary[site.instruction[0]].type);
  const Scalar to = site.types.stored_scalar(site.instruction.type);
  const ValueId wide = behind(site, source, Op::Convert, Scalar::F32);
  if (wide && from == Scalar::F16 && to == Scalar::U16) {
    return per_component(site, writer.reach(wide), Scalar::U32, [&](ValueId number) {
      return writer.op(Op::PackHalf2, {writer.construct(types.vector(Scalar::F32, 2), {number, writer.f32(0)})});
    });
  }
  const ir::Value& earlier = writer.module[source];
  if (earlier.op == Op::Bitcast && writer.module[earlier.operands[0]].type == result) return earlier.operands[0];
  if (from == to) return source;
  const ValueId bits = writer.bitcast(types.with_scalar(result, to), writer.convert(from, site.operand(0)));
  return writer.convert(site.result_type().scalar, bits);
}

ValueId shift(const Site& site, Op op, Sign sign) {
  const ValueId value = site.operand(0, sign);
  return site.op(op, {value, site.count(1)});
}

/// The remainder with the divisor's sign.
ValueId signed_modulo(const Site& site) {
  const ValueId dividend = site.operand(0, Signed);
  const ValueId divisor = site.operand(1, Signed);
  const ValueId zero = site.number(divisor, 0);
  const ValueId rest = site.op(Op::Remainder, {dividend, divisor});
  const ValueId signs_differ = site.op(Op::Less, {site.op(Op::Xor, {rest, divisor}), zero});
  const ValueId adjust = site.op(Op::And, {signs_differ, site.op(Op::NotEqual, {rest, zero})});
  return site.writer.select(adjust, site.op(Op::Add, {rest, divisor}), rest);
}

ValueId insert_bits(const Site& site) {
  const ValueId base = site.operand(0, Unsigned);
  const ValueId offset = site.writer.splat(site.count(2), site.type_of(base).count);
  const ValueId ones = site.op(Op::ExtractBits, {site.number(base, -1), site.writer.u32(0), site.count(3)});
  const ValueId mask = site.op(Op::ShiftLeft, {ones, offset});
  const ValueId moved = site.op(Op::ShiftLeft, {site.operand(1, Unsigned), offset});
  return site.op(Op::Or, {site.op(Op::And, {base, site.op(Op::Not, {mask})}), site.op(Op::And, {moved, mask})});
}

/// The instructions that give a struct of a result's low and high words.
ValueId two_words(const Site& site) {
  Writer& writer = site.writer;
  const SpvOp op = site.instruction.op;
  const ir::Type& word = writer.module[site.result_type().members[0].type];
  if (bytes_of(site.types.stored_scalar(site.types.part(site.instruction.type, 0))) != 4) {
    fail("{} is only supported on 32-bit integers", name_of(op));
  }
  const bool is_signed = op == SpvOpSMulExtended;
  const auto wide = [&](size_t index) {
    return writer.convert(is_signed ? Scalar::I64 : Scalar::U64, site.operand(index, is_signed ? Signed : Unsigned));
  };
  const Op step = op == SpvOpIAddCarry ? Op::Add : (op == SpvOpISubBorrow ? Op::Subtract : Op::Multiply);
  const ValueId whole = site.op(step, {wide(0), wide(1)});
  const ValueId upper = writer.splat(writer.u32(op == SpvOpISubBorrow ? 63 : 32), word.count);
  return writer.construct(
      site.types[site.instruction.type],
      {writer.convert(word.scalar, whole), writer.convert(word.scalar, site.op(Op::ShiftRight, {whole, upper}))});
}

/// A dot product of vectors of integers, or of four bytes packed in a word.
ValueId integer_dot(const Site& site, SpvOp op) {
  Writer& writer = site.writer;
  const bool packed = site.binary.type_of(site.instruction[0]).op != SpvOpTypeVector;
  if (packed && op != SpvOpSUDot) {
    return site.op(op == SpvOpSDot ? Op::Dot4I8 : Op::Dot4U8, {site.count(0), site.count(1)});
  }
  const auto widened = [&](size_t index, Sign sign) {
    ValueId value = site.operand(index, sign);
    if (packed) {
      std::vector<ValueId> bytes(4);
      for (uint32_t at = 0; at < 4; ++at) {
        bytes[at] = site.op(Op::ExtractBits, {value, writer.u32(8 * at), writer.u32(8)});
      }
      value = writer.construct(writer.module.types.vector(site.type_of(value).scalar, 4), std::move(bytes));
    }
    return writer.convert(site.result_type().scalar, value);
  };
  return site.op(Op::Dot,
                 {widened(0, op == SpvOpUDot ? Unsigned : Signed), widened(1, op == SpvOpSDot ? Signed : Unsigned)});
}

/// The dot product plus operand 2, or the nearest number that the result can hold.
ValueId saturating_dot(const Site& site, SpvOp plain) {
  if (bytes_of(site.types.stored_scalar(site.instruction.type)) != 4) {
    fail("{} is only supported on 32-bit integers", name_of(site.instruction.op));
  }
  const bool is_unsigned = plain == SpvOpUDot;
  const ValueId product = site.writer.convert(is_unsigned ? Scalar::U32 : Scalar::I32, integer_dot(site, plain));
  const ValueId start = site.operand(2, is_unsigned ? Unsigned : Signed);
  const auto room_up_to = [&](double limit, Op side) {
    return site.op(Op::Subtract, {site.number(start, limit), site.op(side, {start, site.number(start, 0)})});
  };
  const ValueId least = room_up_to(is_unsigned ? 0 : INT32_MIN, Op::Min);
  const ValueId most = room_up_to(is_unsigned ? UINT32_MAX : INT32_MAX, Op::Max);
  return site.op(Op::Add, {start, site.op(Op::Clamp, {product, least, most})});
}

/// Rounds to an f16's precision. What would be subnormal there becomes zero.
ValueId quantize_to_half(const Site& site) {
  Writer& writer = site.writer;
  return per_component(site, site.operand(0), Scalar::F32, [&](ValueId number) {
    const ValueId pair = writer.construct(writer.module.types.vector(Scalar::F32, 2), {number, writer.f32(0)});
    const ValueId bits = writer.op(Op::PackHalf2, {pair});
    const ValueId is_tiny = writer.op(Op::Equal, {writer.op(Op::And, {bits, writer.u32(0x7C00)}), writer.u32(0)});
    const ValueId kept = writer.select(is_tiny, writer.op(Op::And, {bits, writer.u32(0x8000)}), bits);
    return writer.extract(writer.op(Op::UnpackHalf2, {kept}), 0);
  });
}

ValueId translate_irregular(const Site& site) {
  Writer& writer = site.writer;
  const auto convert = [&](Sign sign) { return writer.convert(site.result_type().scalar, site.operand(0, sign)); };
  const auto to_integer = [&](Scalar word, Scalar wide) {
    return writer.convert(bytes_of(site.result_type().scalar) == 8 ? wide : word, site.operand(0));
  };
  const auto extract_bits = [&](Sign sign) {
    return site.op(Op::ExtractBits, {site.operand(0, sign), site.count(1), site.count(2)});
  };
  const auto differs = [&] {
    return site.op(Op::Or, {site.apply(Op::Less, OfResult, 0), site.apply(Op::Greater, OfResult, 0)});
  };
  switch (site.instruction.op) {
    case SpvOpShiftLeftLogical: return shift(site, Op::ShiftLeft, OfResult);
    case SpvOpShiftRightLogical: return shift(site, Op::ShiftRight, Unsigned);
    case SpvOpShiftRightArithmetic: return shift(site, Op::ShiftRight, Signed);
    case SpvOpSMod: return signed_modulo(site);
    case SpvOpFOrdNotEqual: return differs();
    case SpvOpFUnordEqual: return site.op(Op::Not, {differs()});
    case SpvOpVectorTimesScalar:
      return site.op(Op::Multiply, {site.operand(0), writer.splat(site.operand(1), site.result_type().count)});
    case SpvOpBitFieldSExtract: return extract_bits(Signed);
    case SpvOpBitFieldUExtract: return extract_bits(Unsigned);
    case SpvOpBitFieldInsert: return insert_bits(site);
    case SpvOpIAddCarry:
    case SpvOpISubBorrow:
    case SpvOpUMulExtended:
    case SpvOpSMulExtended: return two_words(site);
    case SpvOpSDot:
    case SpvOpUDot:
    case SpvOpSUDot: return integer_dot(site, site.instruction.op);
    case SpvOpSDotAccSat: return saturating_dot(site, SpvOpSDot);
    case SpvOpUDotAccSat: return saturating_dot(site, SpvOpUDot);
    case SpvOpSUDotAccSat: return saturating_dot(site, SpvOpSUDot);
    case SpvOpQuantizeToF16: return quantize_to_half(site);
    case SpvOpConvertFToU: return to_integer(Scalar::U32, Scalar::U64);
    case SpvOpConvertFToS: return to_integer(Scalar::I32, Scalar::I64);
    case SpvOpConvertSToF:
    case SpvOpSConvert: return convert(Signed);
    case SpvOpConvertUToF:
    case SpvOpUConvert: return convert(Unsigned);
    case SpvOpFConvert: return convert_float(site);
    case SpvOpBitcast: return bitcast(site);
    default: return {};
  }
}

}  // namespace

ValueId Site::operand(size_t index, Sign sign) const {
  const ValueId value = operand(index);
  const Scalar scalar = type_of(value).scalar;
  if (!type_of(value).is_scalar_or_vector() || !is_integer(scalar)) return value;
  if (sign == OfResult) {
    // A comparison's result says nothing, so its operands follow the first.
    const bool compares = result_type().scalar == Scalar::Bool;
    const Scalar model = compares ? type_of(value_of(instruction[0])).scalar : result_type().scalar;
    sign = is_signed(model) ? Signed : Unsigned;
  }
  if (bytes_of(scalar) == 8) return writer.convert(sign == Signed ? Scalar::I64 : Scalar::U64, value);
  if (sign == Unsigned) return writer.convert(Scalar::U32, value);
  const ValueId word = writer.convert(Scalar::I32, value);
  const uint32_t width = types.narrow_width(binary[instruction[index]].type);
  return width == 0 ? word : writer.op(Op::ExtractBits, {word, writer.u32(0), writer.u32(width)});
}

ValueId Site::op(Op op, std::span<const ValueId> operands) const {
  const ir::OpInfo& about = ir::info(op);
  const ir::Type& type = type_of(operands.front());
  if (!about.accepts(type.scalar)) fail("{} is not supported on {}", about.name, spate::name_of(type.scalar));
  const uint32_t earlier = writer.module.values.size();
  const ValueId made = writer.op(op, operands);
  ir::Value& value = writer.module[made];
  if (made.index >= earlier && value.op == op && is_float(type.scalar)) {
    value.exact = binary.decoration(instruction.result, SpvDecorationNoContraction).has_value();
  }
  return made;
}

ValueId Site::apply(Op which, Sign sign, size_t first) const {
  std::vector<ValueId> operands;
  for (size_t index = first; index < instruction.operands.size(); ++index) operands.push_back(operand(index, sign));
  return op(which, operands);
}

ValueId Site::as_result(ValueId value) const {
  const ir::Type& type = result_type();
  if (!type.is_scalar_or_vector() || !is_integer(type.scalar)) return value;
  const uint32_t width = types.narrow_width(instruction.type);
  if (width == 0 && type_of(value).scalar == type.scalar) return value;
  const ValueId converted = writer.convert(type.scalar, writer.reach(value));
  return width == 0 ? converted : writer.op(Op::And, {converted, number(converted, (1U << width) - 1)});
}

ValueId translate_arithmetic(const Site& site) {
  const auto* direct = std::ranges::find(kDirect, site.instruction.op, &Direct::from);
  ValueId value = direct == kDirect.end() ? translate_irregular(site) : site.apply(direct->to, direct->sign, 0);
  if (direct != kDirect.end() && direct->inverted) value = site.op(Op::Not, {value});
  return value ? site.as_result(value) : value;
}

}  // namespace spate::spirv_frontend
