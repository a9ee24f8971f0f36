#include "spate/compiler/ir/type.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/op.hpp"

namespace spate::ir {
namespace {

constexpr uint64_t kLargestSize = uint64_t{1} << 48;

uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

std::string vector_name(Scalar scalar, uint32_t count) {
  switch (scalar) {
    case Scalar::Bool: return fmt::format("vec{}b", count);
    case Scalar::I32: return fmt::format("vec{}i", count);
    case Scalar::U32: return fmt::format("vec{}u", count);
    case Scalar::F32: return fmt::format("vec{}f", count);
    case Scalar::F16: return fmt::format("vec{}h", count);
    default: return fmt::format("vec{}{}", count, name_of(scalar));
  }
}

std::string matrix_name(const Type& type) {
  constexpr std::array kUses{"matrix_a", "matrix_b", "matrix_accumulator"};
  return fmt::format("coopmat({}, {}, {}, {})", type.is_signed ? "i8" : name_of(type.scalar), type.count, type.columns,
                     kUses.at(std::to_underlying(type.use)));
}

}  // namespace

Types::Summary Types::summarize(const Type& type) const {
  Summary summary;
  if (type.is_scalar_or_vector()) {
    summary = {.size = uint64_t{bytes_of(type.scalar)} * type.count,
               .alignment = bytes_of(type.scalar) * std::bit_ceil(type.count),
               .scalars = set_of(type.scalar),
               .first = type.scalar};
  } else if (type.kind == TypeKind::Array) {
    summary = summaries_.at(type.element.index);
    const uint64_t stride = stride_of(type.element);
    summary.size = type.count > 0 && stride > kLargestSize / type.count ? kLargestSize : stride * type.count;
    ++summary.depth;
  } else if (type.kind == TypeKind::Struct) {
    for (const Member& member : type.members) {
      const Summary& part = summaries_.at(member.type.index);
      if (summary.scalars == 0) summary.first = part.first;
      summary.size = std::min(round_up(summary.size, part.alignment) + part.size, kLargestSize);
      summary.alignment = std::max(summary.alignment, part.alignment);
      summary.scalars |= part.scalars;
      summary.depth = std::max(summary.depth, part.depth + 1);
    }
    summary.size = round_up(summary.size, summary.alignment);
  } else if (type.kind == TypeKind::Pointer) {
    summary = summaries_.at(type.element.index);
  } else if (type.is_matrix_or_tile()) {
    summary = {.size = std::min(uint64_t{type.count} * type.columns, kLargestSize) * bytes_of(type.scalar),
               .alignment = bytes_of(type.scalar),
               .scalars = set_of(type.scalar),
               .first = type.scalar};
  }
  return summary;
}

TypeId Types::add(const Type& type) {
  const auto known = std::ranges::find(types_, type);
  if (known != types_.end()) return {static_cast<uint32_t>(known - types_.begin())};
  summaries_.push_back(summarize(type));
  return types_.add(type);
}

TypeId Types::vector(Scalar scalar, uint32_t count) {
  if (count < 1 || count > 4) bug("a vector of {} components", count);
  TypeId& known = vectors_[(size_t{std::to_underlying(scalar)} * 4) + count - 1];
  if (!known) known = add({.kind = count == 1 ? TypeKind::Scalar : TypeKind::Vector, .scalar = scalar, .count = count});
  return known;
}

TypeId Types::array(TypeId element, uint32_t count) {
  return add({.kind = TypeKind::Array, .count = count, .element = element});
}

TypeId Types::structure(std::string name, std::vector<Member> members) {
  return add({.kind = TypeKind::Struct, .name = std::move(name), .members = std::move(members)});
}

TypeId Types::pointer(Space space, TypeId pointee) {
  return add({.kind = TypeKind::Pointer, .element = pointee, .space = space});
}

TypeId Types::tile(Scalar scalar, uint32_t rows, uint32_t columns) {
  return add({.kind = TypeKind::Tile, .scalar = scalar, .count = rows, .columns = columns});
}

TypeId Types::part(TypeId whole, uint32_t index) {
  const Type& type = types_[whole];
  if (type.is_scalar_or_vector()) return scalar(type.scalar);
  if (type.kind == TypeKind::Array) return type.element;
  if (index >= type.members.size()) bug("{} has no part {}", name(whole), index);
  return type.members[index].type;
}

std::string Types::name(TypeId id) const {
  const Type& type = types_[id];
  switch (type.kind) {
    case TypeKind::Void: return "void";
    case TypeKind::Scalar: return std::string(name_of(type.scalar));
    case TypeKind::Vector: return vector_name(type.scalar, type.count);
    case TypeKind::Array:
      return type.count == 0 ? fmt::format("array({})", name(type.element))
                             : fmt::format("array({}, {})", name(type.element), type.count);
    case TypeKind::Struct: return type.name;
    case TypeKind::Pointer: return "&" + name(type.element);
    case TypeKind::Matrix: return matrix_name(type);
    case TypeKind::Tile: return fmt::format("tile({}, {}, {})", name_of(type.scalar), type.count, type.columns);
  }
  std::unreachable();
}

Scalar Types::first_scalar(TypeId id) const { return summaries_[id.index].first; }
bool Types::holds_scalar(TypeId id, Scalar scalar) const {
  return (summaries_[id.index].scalars & set_of(scalar)) != 0;
}
uint64_t Types::size_of(TypeId id) const { return summaries_[id.index].size; }
uint32_t Types::alignment_of(TypeId id) const { return summaries_[id.index].alignment; }
uint64_t Types::stride_of(TypeId id) const { return round_up(size_of(id), alignment_of(id)); }

uint64_t Types::offset_of(TypeId structure, uint32_t member) const {
  const std::vector<Member>& members = types_[structure].members;
  uint64_t offset = 0;
  for (uint32_t i = 0; i < member; ++i)
    offset = round_up(offset, alignment_of(members[i].type)) + size_of(members[i].type);
  return round_up(offset, alignment_of(members[member].type));
}

}  // namespace spate::ir
