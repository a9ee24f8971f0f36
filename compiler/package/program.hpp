#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/base/attributes.hpp"
#include "spate/compiler/base/scalar.hpp"
#include "spate/compiler/package/grid.hpp"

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

/// How code reaches matrix units. The second of each target's two includes the first. Packages store these numbers.
enum class MatrixUnits : uint8_t { None, CooperativeMatrix, CooperativeMatrix2, Mma, Wgmma };
std::string_view name_of(MatrixUnits units);

/// A product of [m, k] and [k, n] that one subgroup can do.
struct MatrixShape {
  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;
  Scalar input = Scalar::F16;
  Scalar accumulator = Scalar::F32;
  bool a_signed = false;  ///< Of U8 inputs.
  bool b_signed = false;

  bool operator==(const MatrixShape&) const = default;
};

struct MatrixSupport {
  MatrixUnits units = MatrixUnits::None;
  uint32_t subgroup_size = 0;  ///< Of the subgroups that hold matrices.
  std::vector<MatrixShape> shapes;

  bool operator==(const MatrixSupport&) const = default;
};

/// What one target's code needs of a device, derived by the compiler.
struct Requirements {
  Features features;
  uint32_t subgroup_size = 0;  ///< 0 when any will do.
  uint32_t workgroup_bytes = 0;
  uint32_t buffers = 0;  ///< Storage buffers in use, bound or addressed.
  MatrixUnits matrix_units = MatrixUnits::None;
  std::vector<MatrixShape> matrix_shapes;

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
  TensorMap,       ///< 128 bytes: CUDA's form of `Program::tensor_maps[unit - 1]`, over the parameter's view.
};

/// A view of a buffer from which CUDA's copy engine moves boxes of one size.
struct TensorMap {
  Scalar scalar = Scalar::F16;
  std::vector<GridStep> steps;
  std::array<uint32_t, 3> sizes{};    ///< The steps that give its columns, rows and layers.
  std::array<uint32_t, 2> strides{};  ///< Those that give the elements from row to row, and from layer to layer.
  std::array<uint32_t, 2> box{};      ///< Columns and rows.
  uint32_t swizzle_bytes = 0;

  bool operator==(const TensorMap&) const = default;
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
  std::vector<TensorMap> tensor_maps;  ///< Only in code that is emitted for one device, so never in a package.

  bool operator==(const Program&) const = default;
};

}  // namespace spate
