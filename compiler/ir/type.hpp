#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spate/compiler/base/scalar.hpp"
#include "spate/compiler/ir/handle.hpp"

namespace spate::ir {

struct Type;
using TypeId = Handle<Type>;

enum class TypeKind : uint8_t { Void, Scalar, Vector, Array, Struct, Pointer, Matrix, Tile };

/// The place that a matrix takes in a product.
enum class MatrixUse : uint8_t { A, B, Accumulator };

/// Where memory lives. Function memory belongs to one invocation.
enum class Space : uint8_t { Function, Workgroup, Buffer, Uniform };

struct Member {
  std::string name;
  TypeId type;

  bool operator==(const Member&) const = default;
};

/// A matrix is one value for a whole subgroup, and a tile is one for a whole workgroup. Both have `count` rows of
/// `scalar`. Variables, parameters and results may hold them; other memory may not.
struct Type {
  TypeKind kind = TypeKind::Void;
  Scalar scalar = Scalar::Bool;   ///< Of a scalar or a vector.
  uint32_t count = 0;             ///< 1 for a scalar; a vector's 2 to 4; an array's length, or 0 for a buffer's.
  TypeId element;                 ///< An array's element, or what a pointer points to.
  Space space = Space::Function;  ///< Of a pointer.
  std::string name;               ///< Of a struct.
  std::vector<Member> members;
  uint32_t columns = 0;          ///< Of a matrix or a tile.
  MatrixUse use = MatrixUse::A;  ///< Of a matrix.
  bool is_signed = false;        ///< Of a matrix of U8: its bytes are signed.

  bool is_matrix_or_tile() const { return kind == TypeKind::Matrix || kind == TypeKind::Tile; }
  bool is_scalar_or_vector() const { return kind == TypeKind::Scalar || kind == TypeKind::Vector; }
  bool operator==(const Type&) const = default;
};

/// Holds each type once, so equal handles mean equal types. A type comes after those that it is made of.
class Types {
 public:
  TypeId add(const Type& type);
  TypeId none() { return add({}); }
  TypeId scalar(Scalar scalar) { return vector(scalar, 1); }
  /// A count of 1 gives the scalar.
  TypeId vector(Scalar scalar, uint32_t count);
  TypeId array(TypeId element, uint32_t count);
  TypeId structure(std::string name, std::vector<Member> members);
  TypeId pointer(Space space, TypeId pointee);
  TypeId tile(Scalar scalar, uint32_t rows, uint32_t columns);
  /// The scalar or vector of the same width as `shape`.
  TypeId with_scalar(TypeId shape, Scalar scalar) { return vector(scalar, (*this)[shape].count); }
  /// A vector's component, an array's element or a struct's member.
  TypeId part(TypeId whole, uint32_t index = 0);

  const Type& operator[](TypeId id) const { return types_[id]; }
  uint32_t size() const { return types_.size(); }

  /// As Splash spells it: "f32", "vec4h", "array(u32, 8)".
  std::string name(TypeId id) const;
  /// The first scalar that a type holds.
  Scalar first_scalar(TypeId id) const;
  bool holds_scalar(TypeId id, Scalar scalar) const;

  // One layout on every target, that of WGSL and std430: a vec3 is aligned like a vec4.
  uint64_t size_of(TypeId id) const;
  uint32_t alignment_of(TypeId id) const;
  uint64_t stride_of(TypeId id) const;
  uint64_t offset_of(TypeId structure, uint32_t member) const;

  /// How many arrays and structs nest in it.
  uint32_t depth_of(TypeId id) const { return summaries_[id.index].depth; }

 private:
  /// Worked out once for each type, from those of its parts.
  struct Summary {
    uint64_t size = 0;  ///< Stops growing far above any device's memory, rather than wrap.
    uint32_t alignment = 1;
    uint32_t scalars = 0;
    uint32_t depth = 0;
    Scalar first = Scalar::Bool;
  };
  Summary summarize(const Type& type) const;

  Arena<Type> types_;
  std::vector<Summary> summaries_;
  std::vector<TypeId> vectors_ = std::vector<TypeId>(size_t{kScalarCount} * 4);
};

}  // namespace spate::ir
