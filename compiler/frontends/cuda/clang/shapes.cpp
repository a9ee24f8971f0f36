#include "spate/compiler/frontends/cuda/clang/shapes.hpp"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>
#include <fmt/format.h>

namespace spate::cuda_frontend {

bool is_double(clang::QualType type) {
  return type->isSpecificBuiltinType(clang::BuiltinType::Double) ||
         type->isSpecificBuiltinType(clang::BuiltinType::LongDouble);
}

const Shape& Shapes::of(clang::QualType type) {
  clang::Qualifiers ignored;
  type = context_.getUnqualifiedArrayType(type.getCanonicalType(), ignored).getCanonicalType();
  const Shape*& known = by_type_[type.getTypePtr()];
  if (known == nullptr) known = &make(type);
  return *known;
}

const Shape& Shapes::of_object(clang::QualType type) {
  if (is_double(context_.getBaseElementType(type))) {
    flow_.refuse("`double` is not supported", "use `float`, and end its literals in `f`");
  }
  return of(type);
}

const Shape& Shapes::number(Scalar stored, Scalar held) {
  return numbers_.try_emplace({stored, held}, number_shape(flow_.module.types, stored, held)).first->second;
}

const Shape& Shapes::bytes(uint64_t size, uint64_t alignment) {
  const Scalar unit = unit_within(alignment);
  const auto count = static_cast<uint32_t>(size / bytes_of(unit));
  Shape& shape = shapes_.emplace_back(array_shape(flow_.module.types, number(unit, Scalar::U32), count));
  shape.alignment = alignment;
  return shape;
}

const Shape& Shapes::make(clang::QualType type) {
  if (type->isPointerType() || type->isReferenceType() || type->isNullPtrType()) return pointer_;
  if (type->isBooleanType()) return number(Scalar::U8, Scalar::Bool);
  if (type->isFloat16Type()) return number(Scalar::F16, Scalar::F16);
  if (type->isBFloat16Type()) return number(Scalar::BF16, Scalar::BF16);
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float) || is_double(type))
    return number(Scalar::F32, Scalar::F32);
  if (type->isIntegralOrEnumerationType() && !type->isBitIntType()) {
    const bool has_sign = type->isSignedIntegerOrEnumerationType();
    const Scalar word = has_sign ? Scalar::I32 : Scalar::U32;
    const Scalar wide = has_sign ? Scalar::I64 : Scalar::U64;
    const int64_t size = context_.getTypeSizeInChars(type).getQuantity();
    if (size <= 4) return number(size == 4 ? word : unit_within(size), word);
    if (size == 8) return number(wide, wide);
  }
  if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
    const auto count = static_cast<uint32_t>(array->getSize().getLimitedValue(UINT32_MAX));
    return shapes_.emplace_back(array_shape(flow_.module.types, of_object(array->getElementType()), count));
  }
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record != nullptr && record->hasDefinition() && !record->getDefinition()->isInvalidDecl()) {
    return make_record(*record->getDefinition(), type);
  }
  flow_.refuse(fmt::format("the type `{}` is not supported", type.getAsString(context_.getPrintingPolicy())));
}

std::vector<Shapes::Member> Shapes::members_of(const clang::CXXRecordDecl& record) const {
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  std::vector<Member> members;
  const auto add = [&](const clang::FieldDecl* field, std::string name, clang::QualType type, uint64_t offset) {
    const clang::CXXRecordDecl* inner = type->getAsCXXRecordDecl();
    members.push_back({field, std::move(name), type, offset, inner != nullptr && inner->isEmpty()});
  };
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    const clang::CXXRecordDecl* inner = base.getType()->getAsCXXRecordDecl();
    add(nullptr, inner->getNameAsString(), base.getType(), layout.getBaseClassOffset(inner).getQuantity());
  }
  for (const clang::FieldDecl* field : record.fields()) {
    add(field, field->getName().empty() ? fmt::format("part{}", members.size()) : field->getNameAsString(),
        field->getType(), layout.getFieldOffset(field->getFieldIndex()) / 8);
  }
  return members;
}

const Shape& Shapes::make_record(const clang::CXXRecordDecl& record, clang::QualType type) {
  const std::string name = record.getName().empty() ? "Unnamed" : record.getNameAsString();
  if (record.isDynamicClass()) flow_.refuse(fmt::format("`{}` has virtual members, which are not supported", name));
  if (!record.hasTrivialDestructor()) flow_.refuse(fmt::format("`{}` has a destructor, which is not supported", name));
  std::vector<Shape::Field> fields;
  for (const Member& member : members_of(record)) {
    if (member.field != nullptr && member.field->isBitField()) {
      flow_.refuse(fmt::format("`{}` has bit-fields, which are not supported", name));
    }
    if (!member.is_empty) fields.push_back({member.name, member.offset, &of_object(member.type)});
  }
  Shape shape = record_shape(flow_.module.types, name, std::move(fields));
  shape.size = context_.getTypeSizeInChars(type).getQuantity();
  shape.alignment = context_.getTypeAlignInChars(type).getQuantity();
  if (!record.isUnion() || shape.fields.empty()) return shapes_.emplace_back(std::move(shape));
  if (shape.is_split()) flow_.refuse(fmt::format("the union `{}` holds a pointer, which is not supported", name));
  return bytes(shape.size, shape.alignment);
}

}  // namespace spate::cuda_frontend
