#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/base/attributes.hpp"

namespace spate {

/// What a device may lack. Packages store these numbers: add at the end.
enum class Feature : uint8_t { F16, Storage16, Storage8, Int64, Subgroups, DeviceAddresses };
inline constexpr uint32_t kFeatureCount = 6;
std::string_view name_of(Feature feature);

struct Features {
  uint64_t bits = 0;

  bool has(Feature feature) const { return ((bits >> static_cast<uint32_t>(feature)) & 1) != 0; }
  void add(Feature feature) { bits |= uint64_t{1} << static_cast<uint32_t>(feature); }
  bool operator==(const Features&) const = default;
};

/// What one target's code needs of a device, derived by the compiler.
struct Requirements {
  Features features;
  uint32_t subgroup_size = 0;  ///< 0 when any will do.
  uint32_t workgroup_bytes = 0;
  uint32_t buffers = 0;  ///< Storage buffers in use, bound or addressed.

  bool operator==(const Requirements&) const = default;
};

/// What the host writes into a field of the argument block.
enum class FieldKind : uint8_t {
  Uniform,         ///< The parameter's value.
  Address,         ///< u64: the device address of the parameter's view.
  ElementOffset,   ///< u32: the bytes from the start of its binding to the parameter's view, over `unit`.
  DynamicAddress,  ///< u64: the device address of the buffer of dynamic uniforms.
  DynamicIndex,    ///< u32: the 32-bit word of that buffer at which the parameter's value starts.
  GroupOffset,     ///< 3 u32: the first workgroup of this piece of a split grid.
  GroupCount,      ///< 3 u32: the size of the whole grid.
  Zero,            ///< u32: 0.
};

struct Field {
  FieldKind kind = FieldKind::Uniform;
  uint32_t parameter = 0;
  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t unit = 1;

  bool operator==(const Field&) const = default;
};

enum class BindingKind : uint8_t {
  Buffer,         ///< A storage buffer that covers the views of `parameters`.
  DynamicValues,  ///< A read-only storage buffer: the dynamic uniforms.
  Arguments,      ///< A uniform buffer: the argument block, from `Program::inline_bytes` on.
};

/// A slot of descriptor set 0, or of bind group 0.
struct Binding {
  BindingKind kind = BindingKind::Buffer;
  uint32_t slot = 0;
  std::vector<uint32_t> parameters;
  bool writable = false;

  bool operator==(const Binding&) const = default;
};

/// One kernel's code for one target, and how to launch it.
struct Program {
  Target target = Target::Spirv;
  std::string code;  ///< Text, or SPIR-V's words.
  std::string entry_point;
  Requirements requirements;

  /// The argument block, by rising offset. On CUDA each field is one kernel argument, at C's alignment.
  std::vector<Field> fields;
  uint32_t argument_bytes = 0;
  /// How much of the block goes as push constants or kernel arguments; the Arguments binding holds the rest.
  uint32_t inline_bytes = 0;
  std::vector<Binding> bindings;

  bool operator==(const Program&) const = default;
};

}  // namespace spate
