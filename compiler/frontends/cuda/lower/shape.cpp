#include "spate/compiler/frontends/cuda/lower/shape.hpp"

#include <algorithm>

#include "spate/compiler/passes/words.hpp"

namespace spate::cuda_frontend {
namespace {

using ir::Op;
using ir::ValueId;

bool is_wrapper(const Shape& shape) { return shape.kind == Shape::Kind::Record && shape.fields.size() == 1; }

ValueId low_bits(ir::Builder& builder, ValueId value, uint64_t bytes) {
  return builder.op(Op::And, {builder.convert(Scalar::U32, value), builder.u32((1U << (8 * bytes)) - 1)});
}

ValueId bit_of(ir::Builder& builder, uint64_t byte) { return builder.u32(static_cast<uint32_t>(8 * byte)); }

/// A unit that one number fills has the unit's type. Any other is gathered in a u32.
void scatter(ir::Builder& builder, const Shape& shape, ValueId value, Scalar unit, uint64_t at,
             std::vector<ValueId>& units) {
  if (shape.kind != Shape::Kind::Number) {
    for (uint32_t i = 0; i < shape.part_count(); ++i) {
      const ValueId part = is_wrapper(shape) ? value : builder.extract(value, i);
      scatter(builder, shape.part(i), part, unit, at + shape.offset_of(i), units);
    }
    return;
  }
  const uint32_t unit_bytes = bytes_of(unit);
  if (shape.stored == unit || unit_bytes == 8) {
    units[at / unit_bytes] = builder.convert(unit, value);
    return;
  }
  const std::vector<ValueId> words =
      shape.stored != shape.held ? std::vector{low_bits(builder, value, shape.size)} : passes::to_words(builder, value);
  for (uint64_t byte = 0; byte < shape.size; byte += unit_bytes) {
    const ValueId piece = passes::shift_down(builder, words[byte / 4], bit_of(builder, byte % 4));
    const ValueId moved = passes::shift_up(builder, piece, bit_of(builder, at % unit_bytes));
    ValueId& bits = units[(at + byte) / unit_bytes];
    bits = bits ? builder.op(Op::Or, {bits, moved}) : moved;
  }
}

}  // namespace

Shape number_shape(ir::Types& types, Scalar stored, Scalar held) {
  return {.size = bytes_of(stored),
          .alignment = bytes_of(stored),
          .stored = stored,
          .held = held,
          .type = types.scalar(held)};
}

Shape array_shape(ir::Types& types, const Shape& element, uint32_t count) {
  return {.kind = Shape::Kind::Array,
          .size = element.size * count,
          .alignment = element.alignment,
          .element = &element,
          .count = count,
          .type = element.is_split() || count == 0 ? ir::TypeId{} : types.array(element.type, count)};
}

Shape record_shape(ir::Types& types, std::string name, std::vector<Shape::Field> fields) {
  Shape shape{.kind = Shape::Kind::Record, .fields = std::move(fields)};
  std::vector<ir::Member> members;
  for (const Shape::Field& field : shape.fields) {
    if (field.shape->is_split()) return shape;
    members.push_back({field.name, field.shape->type});
  }
  if (members.empty()) return shape;

  const ir::Type& first = types[members[0].type];
  const bool is_vector = members.size() <= 4 && first.kind == ir::TypeKind::Scalar && first.scalar != Scalar::Bool &&
                         std::ranges::count(members, members[0].type, &ir::Member::type) == std::ssize(members) &&
                         members[0].name == "x";
  if (is_wrapper(shape)) {
    shape.type = members[0].type;
  } else if (is_vector) {
    shape.type = types.vector(first.scalar, shape.part_count());
  } else {
    shape.type = types.structure(std::move(name), std::move(members));
  }
  return shape;
}

Scalar unit_within(uint64_t bytes) { return bytes >= 4 ? Scalar::U32 : bytes >= 2 ? Scalar::U16 : Scalar::U8; }

std::vector<Scalar> scalars_in(const Shape& shape) {
  if (shape.kind == Shape::Kind::Number) return {shape.stored};
  if (shape.kind == Shape::Kind::Pointer) return {Scalar::U64};
  if (shape.kind == Shape::Kind::Array) return scalars_in(*shape.element);
  std::vector<Scalar> scalars;
  for (const Shape::Field& field : shape.fields) scalars.append_range(scalars_in(*field.shape));
  return scalars;
}

ValueId to_number(ir::Builder& builder, const Shape& shape, ValueId value) {
  value = builder.convert(shape.held, value);
  if (shape.stored == shape.held || shape.held == Scalar::Bool) return value;
  if (shape.held == Scalar::U32) return low_bits(builder, value, shape.size);
  const ValueId spare = bit_of(builder, 4 - shape.size);
  return builder.op(Op::ShiftRight, {builder.op(Op::ShiftLeft, {value, spare}), spare});
}

ValueId join_parts(ir::Builder& builder, const Shape& shape, std::vector<ValueId> parts) {
  return is_wrapper(shape) ? parts[0] : builder.construct(shape.type, std::move(parts));
}

std::vector<ValueId> to_units(ir::Builder& builder, const Shape& shape, ValueId value, Scalar unit) {
  std::vector<ValueId> units(shape.size / bytes_of(unit));
  scatter(builder, shape, value, unit, 0, units);
  const ir::TypeId type = builder.module.types.scalar(unit);
  for (ValueId& each : units) {
    if (!each) each = builder.zero(type);
    if (builder.module[each].type != type) each = passes::from_bits(builder, unit, each);
  }
  return units;
}

ValueId from_units(ir::Builder& builder, const Shape& shape, std::span<const ValueId> units, uint64_t at) {
  if (shape.kind != Shape::Kind::Number) {
    std::vector<ValueId> parts(shape.part_count());
    for (uint32_t i = 0; i < parts.size(); ++i) {
      parts[i] = from_units(builder, shape.part(i), units, at + shape.offset_of(i));
    }
    return join_parts(builder, shape, std::move(parts));
  }
  const Scalar unit = builder.module.type_of(units[0]).scalar;
  const uint32_t unit_bytes = bytes_of(unit);
  if (shape.held == unit && shape.stored == unit) return units[at / unit_bytes];
  if (unit_bytes == 8) return builder.convert(shape.held, units[at / unit_bytes]);

  std::vector<ValueId> words((shape.size + 3) / 4, builder.u32(0));
  for (uint64_t byte = 0; byte < shape.size; byte += unit_bytes) {
    const ValueId bits = passes::to_bits(builder, units[(at + byte) / unit_bytes]);
    const ValueId piece = passes::shift_down(builder, bits, bit_of(builder, at % unit_bytes));
    words[byte / 4] =
        builder.op(Op::Or, {words[byte / 4], passes::shift_up(builder, piece, bit_of(builder, byte % 4))});
  }
  if (shape.stored == shape.held) return passes::from_words(builder, shape.type, words);
  return to_number(builder, shape, shape.held == Scalar::Bool ? low_bits(builder, words[0], 1) : words[0]);
}

}  // namespace spate::cuda_frontend
