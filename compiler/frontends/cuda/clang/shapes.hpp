#pragma once

#include <deque>
#include <map>
#include <vector>

#include <clang/AST/ASTContext.h>

#include "spate/compiler/frontends/cuda/lower/flow.hpp"
#include "spate/compiler/frontends/cuda/lower/shape.hpp"

namespace spate::cuda_frontend {

/// Holds each type's shape once, so equal addresses mean equal types.
class Shapes {
 public:
  /// A base or a field.
  struct Member {
    const clang::FieldDecl* field = nullptr;
    std::string name;
    clang::QualType type;
    uint64_t offset = 0;
    bool is_empty = false;  ///< Then the shape leaves it out.
  };

  Shapes(const clang::ASTContext& context, Flow& flow) : context_(context), flow_(flow) {}

  /// Refuses a type that is outside the subset. A `double` has the shape of a `float`, for the sake of literals.
  const Shape& of(clang::QualType type);
  /// For what has memory, where a `double` is refused too.
  const Shape& of_object(clang::QualType type);
  const Shape& bytes(uint64_t size, uint64_t alignment);
  /// In the order of an initialiser list.
  std::vector<Member> members_of(const clang::CXXRecordDecl& record) const;

 private:
  const Shape& number(Scalar stored, Scalar held);
  const Shape& make(clang::QualType type);
  const Shape& make_record(const clang::CXXRecordDecl& record, clang::QualType type);

  const clang::ASTContext& context_;
  Flow& flow_;
  std::deque<Shape> shapes_;
  std::map<const clang::Type*, const Shape*> by_type_;
  std::map<std::pair<Scalar, Scalar>, Shape> numbers_;
  Shape pointer_{.kind = Shape::Kind::Pointer, .size = 8, .alignment = 8};
};

bool is_double(clang::QualType type);

}  // namespace spate::cuda_frontend
