#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/targets/spirv/printer.hpp"

namespace spate::targets::spirv {
namespace {

using ir::Op;
using enum spv::Op;

/// An operation's instruction by the kind of its first operand. A zero is none.
template <typename Instruction>
struct Row {
  Op op;
  Instruction on_floats{};
  Instruction on_signed{};
  Instruction on_unsigned{};
  Instruction on_bools{};
};

constexpr auto kCore = std::to_array<Row<spv::Op>>({
    {Op::Negate, OpFNegate, OpSNegate, OpSNegate},
    {Op::Not, {}, OpNot, OpNot, OpLogicalNot},
    {Op::Add, OpFAdd, OpIAdd, OpIAdd},
    {Op::Subtract, OpFSub, OpISub, OpISub},
    {Op::Multiply, OpFMul, OpIMul, OpIMul},
    {Op::Divide, OpFDiv, OpSDiv, OpUDiv},
    {Op::Remainder, OpFRem, OpSRem, OpUMod},
    {Op::And, {}, OpBitwiseAnd, OpBitwiseAnd, OpLogicalAnd},
    {Op::Or, {}, OpBitwiseOr, OpBitwiseOr, OpLogicalOr},
    {Op::Xor, {}, OpBitwiseXor, OpBitwiseXor, OpLogicalNotEqual},
    {Op::ShiftLeft, {}, OpShiftLeftLogical, OpShiftLeftLogical},
    {Op::ShiftRight, {}, OpShiftRightArithmetic, OpShiftRightLogical},
    {Op::Equal, OpFOrdEqual, OpIEqual, OpIEqual, OpLogicalEqual},
    {Op::NotEqual, OpFUnordNotEqual, OpINotEqual, OpINotEqual, OpLogicalNotEqual},
    {Op::Less, OpFOrdLessThan, OpSLessThan, OpULessThan},
    {Op::LessEqual, OpFOrdLessThanEqual, OpSLessThanEqual, OpULessThanEqual},
    {Op::Greater, OpFOrdGreaterThan, OpSGreaterThan, OpUGreaterThan},
    {Op::GreaterEqual, OpFOrdGreaterThanEqual, OpSGreaterThanEqual, OpUGreaterThanEqual},
    {Op::Bitcast, OpBitcast, OpBitcast, OpBitcast},
    {Op::All, {}, {}, {}, OpAll},
    {Op::Any, {}, {}, {}, OpAny},
    {Op::Dot, OpDot},
    {Op::CountOnes, {}, OpBitCount, OpBitCount},
    {Op::ReverseBits, {}, OpBitReverse, OpBitReverse},
});

constexpr auto kExtended = std::to_array<Row<GLSLstd450>>({
    {Op::Abs, GLSLstd450FAbs, GLSLstd450SAbs},
    {Op::Min, GLSLstd450NMin, GLSLstd450SMin, GLSLstd450UMin},
    {Op::Max, GLSLstd450NMax, GLSLstd450SMax, GLSLstd450UMax},
    {Op::UnpackHalf2, {}, {}, GLSLstd450UnpackHalf2x16},
    {Op::PackHalf2, GLSLstd450PackHalf2x16},
    {Op::Floor, GLSLstd450Floor},
    {Op::Ceil, GLSLstd450Ceil},
    {Op::Round, GLSLstd450RoundEven},
    {Op::Trunc, GLSLstd450Trunc},
    {Op::Fma, GLSLstd450Fma},
    {Op::Sqrt, GLSLstd450Sqrt},
    {Op::InverseSqrt, GLSLstd450InverseSqrt},
    {Op::Pow, GLSLstd450Pow},
    {Op::Exp, GLSLstd450Exp},
    {Op::Exp2, GLSLstd450Exp2},
    {Op::Log, GLSLstd450Log},
    {Op::Log2, GLSLstd450Log2},
    {Op::Sin, GLSLstd450Sin},
    {Op::Cos, GLSLstd450Cos},
    {Op::Tan, GLSLstd450Tan},
    {Op::Asin, GLSLstd450Asin},
    {Op::Acos, GLSLstd450Acos},
    {Op::Atan, GLSLstd450Atan},
    {Op::Atan2, GLSLstd450Atan2},
    {Op::Sinh, GLSLstd450Sinh},
    {Op::Cosh, GLSLstd450Cosh},
    {Op::Tanh, GLSLstd450Tanh},
});

template <typename Instruction, size_t N>
std::optional<Instruction> look_up(const std::array<Row<Instruction>, N>& table, Op op, Scalar scalar) {
  const auto row = std::ranges::find(table, op, &Row<Instruction>::op);
  if (row == table.end()) return std::nullopt;
  const Instruction found = scalar == Scalar::Bool ? row->on_bools
                            : is_float(scalar)     ? row->on_floats
                            : is_signed(scalar)    ? row->on_signed
                                                   : row->on_unsigned;
  return found == Instruction{} ? std::nullopt : std::optional(found);
}

}  // namespace

Id Printer::arithmetic(const ir::Value& value) {
  const Scalar scalar = module_.type_of(value.operands[0]).scalar;
  const Id type = types_.of(value.type);
  const Words operands = use(value.operands);
  if (const auto op = look_up(kCore, value.op, scalar)) return keep_unfused(emit(*op, type, {}, operands), value);
  if (const auto op = look_up(kExtended, value.op, scalar)) {
    return keep_unfused(emit_extended(*op, type, operands), value);
  }
  return special_arithmetic(value, type, operands);
}

Id Printer::special_arithmetic(const ir::Value& value, Id type, const Words& operands) {
  const ir::Type& shape = module_.type_of(value.operands[0]);
  switch (value.op) {
    // Both searches give -1 for zero.
    case Op::LeadingZeros: {
      const Id highest = emit_extended(GLSLstd450FindUMsb, type, operands);
      return emit(OpISub, type, {types_.constant(shape.scalar, 31, shape.count), highest});
    }
    case Op::TrailingZeros: {
      const Id lowest = emit_extended(GLSLstd450FindILsb, type, operands);
      return emit_extended(GLSLstd450UMin, type, std::array{lowest, types_.constant(shape.scalar, 32, shape.count)});
    }
    case Op::Dot4U8:
    case Op::Dot4I8:
      writer_.require_version(kVersion16);
      writer_.require(spv::Capability::DotProduct);
      writer_.require(spv::Capability::DotProductInput4x8BitPacked);
      return emit(value.op == Op::Dot4U8 ? OpUDot : OpSDot, type,
                  {operands[0], operands[1], spv::PackedVectorFormat::PackedVectorFormat4x8Bit});
    default: bug("{} on {} reached the SPIR-V printer", info(value.op).name, name_of(shape.scalar));
  }
}

Id Printer::keep_unfused(Id result, const ir::Value& value) {
  const bool rounds = is_float(module_.type_of(value.operands[0]).scalar) && value.op != Op::Bitcast;
  if (rounds && (value.exact || module_.float_mode == FloatMode::Exact)) {
    writer_.decorate(result, {spv::Decoration::NoContraction});
  }
  return result;
}

Id Printer::select(const ir::Value& value) {
  const Id type = types_.of(value.type);
  Words operands = use(value.operands);
  const uint32_t count = module_[value.type].count;
  if (writer_.version() < kVersion14 && module_.type_of(value.operands[0]).count < count) {
    operands[0] = emit(OpCompositeConstruct, types_.of(Scalar::Bool, count), {}, Words(count, operands[0]));
  }
  return emit(OpSelect, type, {}, operands);
}

Id Printer::construct(const ir::Value& value) {
  if (value.operands.empty()) return types_.zero(value.type);
  const ir::Type& shape = module_[value.type];
  Words parts = use(value.operands);
  if (shape.kind == ir::TypeKind::Vector) parts.resize(shape.count, Id{parts[0]});
  const Id type = types_.of(value.type);
  if (is_constant(value.operands)) return writer_.constant(OpConstantComposite, type, parts);
  return emit(OpCompositeConstruct, type, {}, parts);
}

Id Printer::extract(const ir::Value& value) {
  const ir::Type& whole = module_.type_of(value.operands[0]);
  const Id type = types_.of(value.type);
  const auto index = module_.constant_bits(value.operands[1]);
  if (index && (whole.kind != ir::TypeKind::Vector || *index < whole.count)) {
    return emit(OpCompositeExtract, type, {use(value.operands[0]), static_cast<uint32_t>(*index)});
  }
  return emit(OpVectorExtractDynamic, type, {}, use(value.operands));
}

Id Printer::convert(const ir::Value& value) {
  const Scalar from = module_.type_of(value.operands[0]).scalar;
  const Scalar to = module_[value.type].scalar;
  const uint32_t count = module_[value.type].count;
  const Id type = types_.of(value.type);
  const Id source = use(value.operands[0]);
  if (from == to) return source;
  if (from == Scalar::Bool) {
    return emit(OpSelect, type,
                {source, types_.constant(to, ir::from_number(to, 1), count), types_.constant(to, 0, count)});
  }
  if (to == Scalar::Bool) {
    return emit(is_float(from) ? OpFUnordNotEqual : OpINotEqual, type, {source, types_.constant(from, 0, count)});
  }
  if (is_float(from) && is_float(to)) {
    const Id result = emit(OpFConvert, type, {source});
    // Mesa would fold f32(f16(x)) to x.
    if (to == Scalar::F16 && (value.exact || module_.float_mode != FloatMode::Fast)) {
      writer_.decorate(result, {spv::Decoration::NoContraction});
    }
    return result;
  }
  if (is_float(from)) return emit(is_signed(to) ? OpConvertFToS : OpConvertFToU, type, {source});
  if (is_float(to)) return emit(is_signed(from) ? OpConvertSToF : OpConvertUToF, type, {source});

  if (bytes_of(from) == bytes_of(to)) return emit(OpBitcast, type, {source});
  if (is_signed(from)) return emit(OpSConvert, type, {source});
  if (!is_signed(to)) return emit(OpUConvert, type, {source});
  const Id resized = emit(OpUConvert, types_.of(to == Scalar::I64 ? Scalar::U64 : Scalar::U32, count), {source});
  return emit(OpBitcast, type, {resized});
}

}  // namespace spate::targets::spirv
