#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "spate/compiler/frontends/spirv/binary.hpp"
#include "spate/compiler/ir/type.hpp"

namespace spate::spirv_frontend {

inline constexpr uint32_t kDeepestType = 32;

/// A type in a buffer. How a matrix lies there is said not of its type, but of the struct member that holds it.
struct Laid {
  Id type = 0;
  uint32_t matrix_stride = 0;
  bool row_major = false;
  bool in_matrix = false;
  /// It is in a byte-address buffer, where all is aligned only as its scalars are, whatever Slang's decorations say.
  bool packed = false;
};

/// SPIR-V's types as the IR's, and their layout in buffers. Throws an Error that names a type which the IR lacks.
class TypeTable {
 public:
  TypeTable(const Binary& binary, ir::Types& types) : binary_(binary), types_(types) {}

  /// The type of a value. Integers of 8 and 16 bits are held in a u32, extended with zeros. A matrix is an
  /// array of vectors, and a device address is a u64.
  ir::TypeId operator[](Id type) { return find(type, 0); }
  /// What memory holds of a scalar or of a vector's component: U8 and U16 too.
  Scalar stored_scalar(Id type) const;
  /// The width in bits of a narrow integer or a vector of them; 0 for any other type.
  uint32_t narrow_width(Id type) const;

  bool is_device_address(Id type) const;
  bool is_composite(Id type) const;
  /// Of a vector, a matrix, a sized array or a struct.
  uint32_t part_count(Id type) const;
  Id part(Id type, uint32_t index) const;
  Laid part(const Laid& whole, uint32_t index) const;
  /// In bytes, as the decorations say. A struct has no stride.
  uint32_t stride(const Laid& whole) const;
  uint64_t offset(const Laid& whole, uint32_t index) const;
  /// Whether the decorations give the layout that the IR gives.
  bool has_natural_layout(const Laid& laid);

  /// Whether it is the struct in which Slang wraps an array.
  bool is_wrapper(Id type) const;
  std::string member_name(Id type, uint32_t index) const;

 private:
  struct Extent {
    uint32_t size = 0;
    uint32_t alignment = 1;
  };

  /// With `members`, of a struct's first ones only.
  Extent packed_extent(Id type, uint32_t members = UINT32_MAX) const;
  ir::TypeId find(Id type, uint32_t depth);
  ir::TypeId translate(const Instruction& type, uint32_t depth);

  const Binary& binary_;
  ir::Types& types_;
  std::unordered_map<Id, ir::TypeId> known_;
};

}  // namespace spate::spirv_frontend
