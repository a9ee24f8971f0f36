#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spate/compiler/ir/builder.hpp"

namespace spate::cuda_frontend {

/// A C++ type: its layout, which is nvcc's, and the IR's type for its values, whose layout may differ.
/// A reference is a pointer, and a union is an array of words.
struct Shape {
  enum class Kind : uint8_t { Number, Pointer, Array, Record };
  struct Field {
    std::string name;
    uint64_t offset = 0;
    const Shape* shape = nullptr;
  };

  Kind kind = Kind::Number;
  uint64_t size = 0;
  uint64_t alignment = 1;
  Scalar stored = Scalar::U32;  ///< A number's bytes in a buffer.
  Scalar held = Scalar::U32;    ///< A number's value. Narrow integers are extended to 32 bits.
  const Shape* element = nullptr;
  uint32_t count = 0;
  std::vector<Field> fields;  ///< But for the empty ones. A record of one field has that field's IR type.
  ir::TypeId type;            ///< None when it is split.

  /// It holds a pointer, or nothing. Its parts are then kept apart, as the IR can store neither.
  bool is_split() const { return !type; }
  uint32_t part_count() const { return kind == Kind::Array ? count : static_cast<uint32_t>(fields.size()); }
  const Shape& part(uint32_t index) const { return kind == Kind::Array ? *element : *fields[index].shape; }
  uint64_t offset_of(uint32_t index) const {
    return kind == Kind::Array ? index * element->size : fields[index].offset;
  }
};

Shape number_shape(ir::Types& types, Scalar stored, Scalar held);
Shape array_shape(ir::Types& types, const Shape& element, uint32_t count);
/// With no size or alignment yet.
Shape record_shape(ir::Types& types, std::string name, std::vector<Shape::Field> fields);

/// The unsigned scalar of 1, 2 or 4 bytes that is as large as it can be.
Scalar unit_within(uint64_t bytes);
/// The stored scalars of a shape's numbers, in order, with an array's given once.
std::vector<Scalar> scalars_in(const Shape& shape);

/// Converts any number to the shape, as C++ does.
ir::ValueId to_number(ir::Builder& builder, const Shape& shape, ir::ValueId value);
/// Of a shape that isn't split.
ir::ValueId join_parts(ir::Builder& builder, const Shape& shape, std::vector<ir::ValueId> parts);

/// A value's bytes as scalars of one type, and back. The unit is no larger than the shape's alignment.
std::vector<ir::ValueId> to_units(ir::Builder& builder, const Shape& shape, ir::ValueId value, Scalar unit);
ir::ValueId from_units(ir::Builder& builder, const Shape& shape, std::span<const ir::ValueId> units, uint64_t at = 0);

}  // namespace spate::cuda_frontend
