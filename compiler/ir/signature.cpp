#include "spate/compiler/ir/signature.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::ir {

Shape shape_of_letter(char letter, Shape generic) {
  switch (letter) {
    case 'T':
    case 'P': return generic;
    case 'S': return {generic.scalar, 1};
    case 'B': return {Scalar::Bool, generic.count};
    case 'U': return {Scalar::U32, generic.count};
    case 'b': return {Scalar::Bool, 1};
    case 'u': return {Scalar::U32, 1};
    case 'i': return {Scalar::I32, 1};
    case 'f': return {Scalar::F32, 1};
    case '2': return {Scalar::F32, 2};
    case '3': return {Scalar::U32, 3};
    case '4': return {Scalar::U32, 4};
    case 'v': return {};
    default: bug("a signature holds the letter {}", letter);
  }
}

Shape generic_shape(const Module& module, std::span<const ValueId> operands) {
  if (operands.empty()) return {};
  const Type& first = module.type_of(operands.front());
  const Type& type = first.kind == TypeKind::Pointer ? module[first.element] : first;
  return type.is_scalar_or_vector() ? Shape{type.scalar, type.count} : Shape{};
}

}  // namespace spate::ir
