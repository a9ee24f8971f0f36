#pragma once

#include <map>
#include <utility>

#include "spate/compiler/ir/module.hpp"
#include "spate/compiler/targets/spirv/writer.hpp"

namespace spate::targets::spirv {

/// Arrays and structs carry strides and offsets in buffers, and mustn't elsewhere; so each may be declared twice.
enum class Layout : uint8_t { None, Explicit };

/// Declares types and constants on first use, with the capabilities that they need.
class Types {
 public:
  Types(const ir::Module& module, Writer& writer) : module_(module), writer_(writer) {}

  /// Of anything but a pointer.
  Id of(ir::TypeId type, Layout layout = Layout::None);
  Id of(Scalar scalar, uint32_t count = 1);
  Id pointer(spv::StorageClass storage, Id pointee);

  /// A scalar, or a vector filled with it.
  Id constant(Scalar scalar, uint64_t bits, uint32_t count = 1);
  Id u32(Word value) { return constant(Scalar::U32, value.value); }
  Id zero(ir::TypeId type);

 private:
  Id declare_scalar(Scalar scalar);
  Id component_of(const ir::Type& matrix);
  Id declare_matrix(const ir::Type& type);
  Id declare_array(const ir::Type& type, Layout layout);
  Id declare_struct(ir::TypeId id, Layout layout);

  const ir::Module& module_;
  Writer& writer_;
  std::array<std::array<Id, 4>, kScalarCount> vectors_{};
  std::map<std::pair<ir::TypeId, Layout>, Id> aggregates_;
};

}  // namespace spate::targets::spirv
