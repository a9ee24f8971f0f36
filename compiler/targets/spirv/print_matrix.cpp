// Matrices, as KHR cooperative matrices of subgroup scope; and tiles, as NV's of workgroup scope.

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/targets/spirv/printer.hpp"

namespace spate::targets::spirv {
namespace {

using ir::Op;
using spv::Capability;
using enum spv::Op;

constexpr uint32_t kMatrixAlignment = 16;
constexpr size_t kOperandsPerDimension = 3;

bool has_signed_components(const ir::Type& matrix) { return matrix.is_signed || matrix.scalar == Scalar::I32; }

}  // namespace

Id Printer::matrix(const ir::Value& value) {
  const auto memory_layout = [&] {
    return types_.u32(value.immediate == 0 ? spv::CooperativeMatrixLayout::RowMajorKHR
                                           : spv::CooperativeMatrixLayout::ColumnMajorKHR);
  };
  const Id type = types_.of(value.type);
  const Words operands = use(value.operands);
  switch (value.op) {
    case Op::MatrixFill: return emit(OpCompositeConstruct, type, {}, operands);
    case Op::MatrixScale: return emit(OpMatrixTimesScalar, type, {}, operands);
    case Op::MatrixLoad:
      return emit(OpCooperativeMatrixLoadKHR, type, {operands[0], memory_layout(), operands[1]},
                  memory_operands(value.operands[0]));
    case Op::MatrixStore:
      body_.add(OpCooperativeMatrixStoreKHR, {operands[0], operands[2], memory_layout(), operands[1]},
                memory_operands(value.operands[0]));
      return 0;
    case Op::MatrixMulAdd:
    case Op::TileMulAdd: return product(value, operands);
    case Op::MatrixConvert:
    case Op::TileConvert: {
      const ir::Type& from = module_.type_of(value.operands[0]);
      if (from.use != module_[value.type].use) writer_.require(Capability::CooperativeMatrixConversionsNV);
      return emit(from.scalar == module_[value.type].scalar ? OpCooperativeMatrixConvertNV : OpFConvert, type, {},
                  operands);
    }
    case Op::TileMap:
      writer_.require(Capability::CooperativeMatrixPerElementOperationsNV);
      return emit(OpCooperativeMatrixPerElementOpNV, type, {operands[0], function_ids_[value.callee().index]},
                  std::span(operands).subspan(1));
    case Op::Intrinsic: return intrinsic(value, operands);
    default: bug("{} reached the SPIR-V printer", info(value.op).name);
  }
}

Id Printer::product(const ir::Value& value, const Words& operands) {
  using Mask = spv::CooperativeMatrixOperandsMask;
  const auto when_signed = [&](size_t operand, Mask mask) {
    return has_signed_components(module_.type_of(value.operands[operand])) ? mask : Mask::MaskNone;
  };
  const Mask signs = when_signed(0, Mask::MatrixASignedComponentsKHR) |
                     when_signed(1, Mask::MatrixBSignedComponentsKHR) |
                     when_signed(2, Mask::MatrixCSignedComponentsKHR | Mask::MatrixResultSignedComponentsKHR);
  return emit(OpCooperativeMatrixMulAddKHR, types_.of(value.type), {operands[0], operands[1], operands[2], signs});
}

Id Printer::intrinsic(const ir::Value& value, const Words& operands) {
  const auto which = static_cast<Intrinsic>(value.immediate);
  const Id type = types_.of(value.type);
  switch (which) {
    case Intrinsic::Load:
    case Intrinsic::LoadTransposed:
    case Intrinsic::Store: return tensor_access(value, operands);
    case Intrinsic::Transpose:
      writer_.require(Capability::CooperativeMatrixConversionsNV);
      return emit(OpCooperativeMatrixTransposeNV, type, {}, operands);
    default:
      writer_.require(Capability::CooperativeMatrixReductionsNV);
      return emit(OpCooperativeMatrixReduceNV, type,
                  {operands[0], spv::CooperativeMatrixReduceMask::Row, combiner(which)});
  }
}

/// The function of two f32s by which a row is reduced.
Id Printer::combiner(Intrinsic reduction) {
  Id& function = combiners_[reduction];
  if (function != 0) return function;
  function = writer_.new_id();
  const Id f32 = types_.of(Scalar::F32);
  const std::array pair{writer_.new_id(), writer_.new_id()};
  const Section interrupted = std::exchange(body_, {});
  body_.add(OpFunction,
            {f32, function, spv::FunctionControlMask::MaskNone, writer_.type(OpTypeFunction, {f32, f32, f32})});
  for (const Id parameter : pair) body_.add(OpFunctionParameter, {f32, parameter});
  body_.add(OpLabel, {writer_.new_id()});
  Id result = pair[0];
  if (reduction == Intrinsic::RowSum) result = emit(OpFAdd, f32, {}, pair);
  if (reduction == Intrinsic::RowMax) result = emit_extended(GLSLstd450NMax, f32, pair);
  if (reduction == Intrinsic::RowMin) result = emit_extended(GLSLstd450NMin, f32, pair);
  body_.add(OpReturnValue, {result});
  body_.add(OpFunctionEnd);
  writer_.functions.add(std::exchange(body_, interrupted));
  return function;
}

Id Printer::tensor_layout(std::span<const Id> dimensions, uint32_t rows, uint32_t columns, bool clips) {
  const size_t count = dimensions.size() / kOperandsPerDimension;
  const std::array spans{1U, rows, columns};
  Words sizes;
  Words strides;
  Words slice;
  for (size_t i = 0; i < count; ++i) {
    const std::span<const Id> dimension = dimensions.subspan(i * kOperandsPerDimension);
    sizes.push_back(dimension[0]);
    strides.push_back(dimension[1]);
    slice.append_range(std::array{dimension[2], types_.u32(spans.at(spans.size() - count + i))});
  }
  const auto clamp = clips ? spv::TensorClampMode::Constant : spv::TensorClampMode::Undefined;
  const Id type = writer_.type(OpTypeTensorLayoutNV, {types_.u32(static_cast<uint32_t>(count)), types_.u32(clamp)});
  Id layout = emit(OpCreateTensorLayoutNV, type, {});
  layout = emit(OpTensorLayoutSetDimensionNV, type, {layout}, sizes);
  layout = emit(OpTensorLayoutSetStrideNV, type, {layout}, strides);
  return emit(OpTensorLayoutSliceNV, type, {layout}, slice);
}

/// Swaps the last two dimensions.
Id Printer::transposing_view(uint32_t dimensions) {
  Words order;
  for (uint32_t i = 0; i < dimensions; ++i) order.push_back(types_.u32(i));
  std::swap(order[dimensions - 2], order[dimensions - 1]);
  const Id type = writer_.type(OpTypeTensorViewNV, {types_.u32(dimensions), types_.constant(Scalar::Bool, 0)}, order);
  return emit(OpCreateTensorViewNV, type, {});
}

Id Printer::tensor_access(const ir::Value& value, const Words& operands) {
  writer_.require(Capability::TensorAddressingNV);
  writer_.require(Capability::CooperativeMatrixTensorAddressingNV);
  const auto which = static_cast<Intrinsic>(value.immediate);
  const bool transposed = which == Intrinsic::LoadTransposed;
  const ir::Type& tile = which == Intrinsic::Store ? module_.type_of(value.operands.back()) : module_[value.type];
  const auto dimensions = static_cast<uint32_t>((operands.size() - 1) / kOperandsPerDimension);
  const Id layout =
      tensor_layout(std::span(operands).subspan(1, dimensions * kOperandsPerDimension),
                    transposed ? tile.columns : tile.count, transposed ? tile.count : tile.columns, !value.native);

  Words rest = memory_operands(value.operands[0], kMatrixAlignment);
  using Addressing = spv::TensorAddressingOperandsMask;
  rest.push_back(Word(transposed ? Addressing::TensorView : Addressing::MaskNone).value);
  if (transposed) rest.push_back(transposing_view(dimensions));
  if (which == Intrinsic::Store) {
    body_.add(OpCooperativeMatrixStoreTensorNV, {operands[0], operands.back(), layout}, rest);
    return 0;
  }
  const Id type = types_.of(value.type);
  return emit(OpCooperativeMatrixLoadTensorNV, type, {operands[0], writer_.constant(OpUndef, type), layout}, rest);
}

}  // namespace spate::targets::spirv
