#include "spate/compiler/targets/spirv/types.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::targets::spirv {

Id Types::of(ir::TypeId type, Layout layout) {
  const ir::Type& shape = module_[type];
  if (shape.is_scalar_or_vector()) return of(shape.scalar, shape.count);
  if (shape.kind == ir::TypeKind::Void) return writer_.type(spv::Op::OpTypeVoid);
  if (shape.kind == ir::TypeKind::Pointer) bug("{} is used as a value", module_.types.name(type));
  if (shape.is_matrix_or_tile()) return declare_matrix(shape);
  Id& id = aggregates_[{type, layout}];
  if (id == 0) id = shape.kind == ir::TypeKind::Array ? declare_array(shape, layout) : declare_struct(type, layout);
  return id;
}

Id Types::of(Scalar scalar, uint32_t count) {
  Id& id = vectors_.at(std::to_underlying(scalar)).at(count - 1);
  if (id == 0) id = count == 1 ? declare_scalar(scalar) : writer_.type(spv::Op::OpTypeVector, {of(scalar), count});
  return id;
}

Id Types::pointer(spv::StorageClass storage, Id pointee) {
  return writer_.type(spv::Op::OpTypePointer, {storage, pointee});
}

Id Types::constant(Scalar scalar, uint64_t bits, uint32_t count) {
  if (count > 1) {
    const Words components(count, constant(scalar, bits));
    return writer_.constant(spv::Op::OpConstantComposite, of(scalar, count), components);
  }
  if (scalar == Scalar::Bool) {
    return writer_.constant(bits != 0 ? spv::Op::OpConstantTrue : spv::Op::OpConstantFalse, of(scalar));
  }
  const std::array words{static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
  return writer_.constant(spv::Op::OpConstant, of(scalar), std::span(words).first(bytes_of(scalar) == 8 ? 2 : 1));
}

Id Types::zero(ir::TypeId type) {
  const ir::Type& shape = module_[type];
  if (!shape.is_matrix_or_tile()) return writer_.constant(spv::Op::OpConstantNull, of(type));
  const Id element = writer_.constant(spv::Op::OpConstant, component_of(shape), std::array{0U});
  return writer_.constant(spv::Op::OpConstantComposite, of(type), std::array{element});
}

/// Only matrices hold bf16s and signed bytes.
Id Types::component_of(const ir::Type& matrix) {
  if (matrix.is_signed) {
    writer_.require(spv::Capability::Int8);
    return writer_.type(spv::Op::OpTypeInt, {8U, 1U});
  }
  if (matrix.scalar != Scalar::BF16) return of(matrix.scalar);
  writer_.require(spv::Capability::BFloat16TypeKHR);
  writer_.require(spv::Capability::BFloat16CooperativeMatrixKHR);
  return writer_.type(spv::Op::OpTypeFloat, {16U, spv::FPEncoding::BFloat16KHR});
}

Id Types::declare_matrix(const ir::Type& type) {
  using enum spv::CooperativeMatrixUse;
  constexpr std::array kUses{MatrixAKHR, MatrixBKHR, MatrixAccumulatorKHR};
  writer_.require_version(kVersion16);
  writer_.require(spv::Capability::CooperativeMatrixKHR);
  const spv::Scope scope = type.kind == ir::TypeKind::Tile ? spv::Scope::Workgroup : spv::Scope::Subgroup;
  return writer_.type(spv::Op::OpTypeCooperativeMatrixKHR,
                      {component_of(type), u32(scope), u32(type.count), u32(type.columns),
                       u32(kUses.at(std::to_underlying(type.use)))});
}

Id Types::declare_scalar(Scalar scalar) {
  if (scalar == Scalar::Bool) return writer_.type(spv::Op::OpTypeBool);
  if (scalar == Scalar::BF16) bug("a bf16 reached the SPIR-V printer");
  const uint32_t bits = 8 * bytes_of(scalar);
  if (is_float(scalar)) {
    if (bits == 16) writer_.require(spv::Capability::Float16);
    return writer_.type(spv::Op::OpTypeFloat, {bits});
  }
  if (bits == 8) writer_.require(spv::Capability::Int8);
  if (bits == 16) writer_.require(spv::Capability::Int16);
  if (bits == 64) writer_.require(spv::Capability::Int64);
  return writer_.type(spv::Op::OpTypeInt, {bits, is_signed(scalar) ? 1U : 0U});
}

Id Types::declare_array(const ir::Type& type, Layout layout) {
  const Id element = of(type.element, layout);
  const Id id = type.count == 0 ? writer_.distinct_type(spv::Op::OpTypeRuntimeArray, std::array{element})
                                : writer_.distinct_type(spv::Op::OpTypeArray, std::array{element, u32(type.count)});
  if (layout == Layout::Explicit) {
    writer_.decorate(id, {spv::Decoration::ArrayStride, static_cast<uint32_t>(module_.types.stride_of(type.element))});
  }
  return id;
}

Id Types::declare_struct(ir::TypeId id, Layout layout) {
  const ir::Type& type = module_[id];
  Words members;
  for (const ir::Member& member : type.members) members.push_back(of(member.type, layout));
  const Id structure = writer_.distinct_type(spv::Op::OpTypeStruct, members);
  writer_.name(structure, type.name);
  for (uint32_t i = 0; i < members.size(); ++i) {
    writer_.name_member(structure, i, type.members[i].name);
    if (layout == Layout::None) continue;
    const auto offset = static_cast<uint32_t>(module_.types.offset_of(id, i));
    writer_.decorate_member(structure, i, {spv::Decoration::Offset, offset});
  }
  return structure;
}

}  // namespace spate::targets::spirv
