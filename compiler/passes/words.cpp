#include "spate/compiler/passes/words.hpp"

namespace spate::passes {

using ir::Op;
using ir::ValueId;

ValueId to_bits(ir::Builder& builder, ValueId scalar) {
  ir::Types& types = builder.module.types;
  const Scalar from = builder.module.type_of(scalar).scalar;
  if (!is_float(from)) return builder.convert(Scalar::U32, scalar);
  if (bytes_of(from) == 2) {
    scalar = builder.construct(types.vector(from, 2), {scalar, builder.zero(types.scalar(from))});
  }
  return builder.bitcast(types.scalar(Scalar::U32), scalar);
}

ValueId from_bits(ir::Builder& builder, Scalar scalar, ValueId bits) {
  if (!is_float(scalar)) return builder.convert(scalar, bits);
  return builder.extract(builder.bitcast(builder.module.types.vector(scalar, 4 / bytes_of(scalar)), bits), 0);
}

uint32_t word_count(const ir::Module& module, ir::TypeId type) {
  return static_cast<uint32_t>((module.types.size_of(type) + 3) / 4);
}

std::vector<ValueId> to_words(ir::Builder& builder, ValueId value) {
  const ir::Type& type = builder.module.type_of(value);
  const uint32_t bytes = bytes_of(type.scalar);
  std::vector<ValueId> words;
  for (uint32_t i = 0; i < type.count; ++i) {
    const ValueId component = builder.extract(value, i);
    if (bytes == 8) {
      const ValueId halves = builder.bitcast(builder.module.types.vector(Scalar::U32, 2), component);
      words.push_back(builder.extract(halves, 0));
      words.push_back(builder.extract(halves, 1));
    } else if (const uint32_t byte = i * bytes % 4; byte == 0) {
      words.push_back(to_bits(builder, component));
    } else {
      const ValueId moved = shift_up(builder, to_bits(builder, component), builder.u32(8 * byte));
      words.back() = builder.op(Op::Or, {words.back(), moved});
    }
  }
  return words;
}

ValueId from_words(ir::Builder& builder, ir::TypeId type, std::span<const ValueId> words) {
  ir::Types& types = builder.module.types;
  const ir::Type& shape = types[type];
  const uint32_t bytes = bytes_of(shape.scalar);
  std::vector<ValueId> components;
  for (uint32_t i = 0; i < shape.count; ++i) {
    const uint32_t word = i * bytes / 4;
    if (bytes == 8) {
      const ValueId halves = builder.construct(types.vector(Scalar::U32, 2), {words[word], words[word + 1]});
      components.push_back(builder.bitcast(types.scalar(shape.scalar), halves));
    } else {
      const ValueId bits = shift_down(builder, words[word], builder.u32(8 * (i * bytes % 4)));
      components.push_back(from_bits(builder, shape.scalar, bits));
    }
  }
  return builder.construct(type, std::move(components));
}

ValueId shift_up(ir::Builder& builder, ValueId bits, ValueId count) {
  return builder.native(Op::ShiftLeft, {bits, count});
}

ValueId shift_down(ir::Builder& builder, ValueId bits, ValueId count) {
  return builder.native(Op::ShiftRight, {bits, count});
}

}  // namespace spate::passes
