#include "spate/compiler/frontends/spirv/types.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include "spate/compiler/base/fail.hpp"

namespace spate::spirv_frontend {
namespace {

constexpr uint64_t kLargestType = uint64_t{1} << 20U;

[[noreturn]] void refuse(const Instruction& type) {
  switch (type.op) {
    case SpvOpTypeImage:
    case SpvOpTypeSampledImage:
    case SpvOpTypeSampler: fail("textures and samplers are not supported; use a buffer");
    case SpvOpTypePointer: fail("a pointer to a variable can only be passed to a function");
    case SpvOpTypeRuntimeArray: fail("an array with no length can only be indexed");
    default: fail("the type {} is not supported", name_of(type.op));
  }
}

/// Slang makes a copy of a struct for each layout, and names it after that.
std::string source_name(std::string name) {
  for (const std::string_view suffix : {"_std430", "_std140", "_natural"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  return name.empty() ? "Struct" : name;
}

uint32_t padded(uint32_t size, uint32_t alignment) { return (size + alignment - 1) / alignment * alignment; }

}  // namespace

ir::TypeId TypeTable::find(Id type, uint32_t depth) {
  if (const auto found = known_.find(type); found != known_.end()) return found->second;
  if (depth > kDeepestType) fail("a type nests more than {} deep", kDeepestType);
  const ir::TypeId translated = translate(binary_[type], depth);
  if (is_composite(type) && types_.size_of(translated) > kLargestType) {
    fail("{} takes {} bytes; the limit is {}", types_.name(translated), types_.size_of(translated), kLargestType);
  }
  return known_[type] = translated;
}

ir::TypeId TypeTable::translate(const Instruction& type, uint32_t depth) {
  switch (type.op) {
    case SpvOpTypeVoid: return types_.none();
    case SpvOpTypeBool:
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
    case SpvOpTypeVector:
      return types_.vector(narrow_width(type.result) != 0 ? Scalar::U32 : stored_scalar(type.result),
                           type.op == SpvOpTypeVector ? part_count(type.result) : 1);
    case SpvOpTypePointer: return types_.scalar(stored_scalar(type.result));
    case SpvOpTypeMatrix:
    case SpvOpTypeArray: return types_.array(find(type[0], depth + 1), part_count(type.result));
    case SpvOpTypeStruct: {
      if (type.operands.empty()) fail("a struct with no members is not supported");
      std::vector<ir::Member> members;
      members.reserve(type.operands.size());
      for (uint32_t index = 0; index < type.operands.size(); ++index) {
        members.push_back({member_name(type.result, index), find(type[index], depth + 1)});
      }
      return types_.structure(source_name(binary_.name(type.result)), std::move(members));
    }
    default: refuse(type);
  }
}

Scalar TypeTable::stored_scalar(Id type) const {
  if (is_device_address(type)) return Scalar::U64;
  const Instruction& definition = binary_[type];
  switch (definition.op) {
    case SpvOpTypeMatrix:
    case SpvOpTypeVector: return stored_scalar(definition[0]);
    case SpvOpTypeBool: return Scalar::Bool;
    case SpvOpTypeInt:
      if (definition[0] == 64) return definition[1] != 0 ? Scalar::I64 : Scalar::U64;
      if (definition[0] == 32) return definition[1] != 0 ? Scalar::I32 : Scalar::U32;
      return definition[0] == 16 ? Scalar::U16 : Scalar::U8;
    case SpvOpTypeFloat:
      if (definition[0] == 32) return Scalar::F32;
      if (definition[0] == 16) return definition.operands.size() > 1 ? Scalar::BF16 : Scalar::F16;
      fail("{}-bit floats{} are not supported; use float", definition[0], definition[0] == 64 ? " (double)" : "");
    default: refuse(definition);
  }
}

uint32_t TypeTable::narrow_width(Id type) const {
  const Instruction& definition = binary_[type];
  if (definition.op == SpvOpTypeVector) return narrow_width(definition[0]);
  return definition.op == SpvOpTypeInt && definition[0] < 32 ? definition[0] : 0;
}

bool TypeTable::is_device_address(Id type) const {
  return binary_[type].op == SpvOpTypePointer && binary_[type][0] == SpvStorageClassPhysicalStorageBuffer;
}

bool TypeTable::is_composite(Id type) const {
  const SpvOp op = binary_[type].op;
  return op == SpvOpTypeVector || op == SpvOpTypeMatrix || op == SpvOpTypeArray || op == SpvOpTypeStruct;
}

uint32_t TypeTable::part_count(Id type) const {
  const Instruction& definition = binary_[type];
  if (definition.op == SpvOpTypeStruct) return static_cast<uint32_t>(definition.operands.size());
  if (definition.op == SpvOpTypeVector) {
    if (definition[1] > 4) fail("vectors of {} components are not supported; the most is 4", definition[1]);
    return definition[1];
  }
  if (definition.op == SpvOpTypeMatrix) return definition[1];
  if (definition.op != SpvOpTypeArray) refuse(definition);
  const auto length = binary_.constant(definition[1]);
  if (!length) fail("an array's length can't be worked out from its specialisation constants");
  if (*length == 0 || *length > kLargestType) fail("an array has {} elements; the limit is {}", *length, kLargestType);
  return static_cast<uint32_t>(*length);
}

Id TypeTable::part(Id type, uint32_t index) const {
  const Instruction& definition = binary_[type];
  if (!is_composite(type) && definition.op != SpvOpTypeRuntimeArray) refuse(definition);
  return definition[definition.op == SpvOpTypeStruct ? index : 0];
}

Laid TypeTable::part(const Laid& whole, uint32_t index) const {
  const Id type = part(whole.type, index);
  const SpvOp kind = binary_[whole.type].op;
  if (kind != SpvOpTypeStruct) {
    uint32_t between = whole.matrix_stride;
    if (whole.packed && kind == SpvOpTypeMatrix) between = part_count(whole.type) * bytes_of(stored_scalar(type));
    return {type, between, whole.row_major, kind == SpvOpTypeMatrix, whole.packed};
  }
  return {.type = type,
          .matrix_stride = binary_.decoration(whole.type, SpvDecorationMatrixStride, index).value_or(0),
          .row_major = binary_.decoration(whole.type, SpvDecorationRowMajor, index).has_value(),
          .packed = whole.packed};
}

TypeTable::Extent TypeTable::packed_extent(Id type, uint32_t members) const {
  if (!is_composite(type)) return {bytes_of(stored_scalar(type)), bytes_of(stored_scalar(type))};
  if (binary_[type].op != SpvOpTypeStruct) {
    const Extent one = packed_extent(part(type, 0));
    return {(padded(one.size, one.alignment) * (part_count(type) - 1)) + one.size, one.alignment};
  }
  Extent whole;
  for (uint32_t index = 0; index < std::min(members, part_count(type)); ++index) {
    const Extent member = packed_extent(part(type, index));
    whole = {padded(whole.size, member.alignment) + member.size, std::max(whole.alignment, member.alignment)};
  }
  return whole;
}

uint32_t TypeTable::stride(const Laid& whole) const {
  const SpvOp kind = binary_[whole.type].op;
  if (whole.packed && kind != SpvOpTypeVector && (kind != SpvOpTypeMatrix || !whole.row_major)) {
    const Extent one = packed_extent(part(whole.type, 0));
    return padded(one.size, one.alignment);
  }
  if (kind != SpvOpTypeVector && kind != SpvOpTypeMatrix) {
    return binary_.decoration(whole.type, SpvDecorationArrayStride).value_or(0);
  }
  const bool apart = kind == SpvOpTypeMatrix ? !whole.row_major : whole.in_matrix && whole.row_major;
  return apart ? whole.matrix_stride : bytes_of(stored_scalar(whole.type));
}

uint64_t TypeTable::offset(const Laid& whole, uint32_t index) const {
  if (binary_[whole.type].op != SpvOpTypeStruct) return uint64_t{stride(whole)} * index;
  if (whole.packed && index > 0) {
    return padded(packed_extent(whole.type, index).size, packed_extent(part(whole.type, index)).alignment);
  }
  return binary_.decoration(whole.type, SpvDecorationOffset, index).value_or(0);
}

bool TypeTable::has_natural_layout(const Laid& laid) {
  const Instruction& definition = binary_[laid.type];
  if (definition.op == SpvOpTypeArray || definition.op == SpvOpTypeRuntimeArray || definition.op == SpvOpTypeMatrix) {
    return stride(laid) == types_.stride_of((*this)[definition[0]]) && has_natural_layout(part(laid, 0));
  }
  if (definition.op != SpvOpTypeStruct) return narrow_width(laid.type) == 0;
  for (uint32_t index = 0; index < definition.operands.size(); ++index) {
    if (offset(laid, index) != types_.offset_of((*this)[laid.type], index)) return false;
    if (!has_natural_layout(part(laid, index))) return false;
  }
  return true;
}

bool TypeTable::is_wrapper(Id type) const {
  return binary_[type].operands.size() == 1 && binary_.name(type).starts_with("_Array_");
}

std::string TypeTable::member_name(Id type, uint32_t index) const {
  const std::string name = binary_.name(type, index);
  return name.empty() ? fmt::format("member{}", index) : name;
}

}  // namespace spate::spirv_frontend
