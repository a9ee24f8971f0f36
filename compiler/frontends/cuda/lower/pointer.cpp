#include "spate/compiler/frontends/cuda/lower/pointer.hpp"

#include <numeric>

namespace spate::cuda_frontend {

using ir::Op;
using ir::ValueId;

uint64_t Offset::granule() const {
  auto common = static_cast<uint64_t>(std::abs(constant));
  for (const Term& term : terms) common = std::gcd(common, term.stride);
  return common;
}

ValueId Offset::take(ir::Builder& builder, uint64_t stride, const std::function<bool(const Term&)>& chosen) {
  ValueId total = builder.u32(0);
  std::erase_if(terms, [&](const Term& term) {
    if (term.stride % stride != 0 || (chosen && !chosen(term))) return false;
    const ValueId factor = builder.u32(static_cast<uint32_t>(term.stride / stride));
    total = builder.op(Op::Add, {total, builder.op(Op::Multiply, {term.index, factor})});
    return true;
  });
  const auto step = static_cast<int64_t>(stride);
  const int64_t rest = ((constant % step) + step) % step;
  const auto whole = static_cast<uint32_t>((constant - rest) / step);
  constant = rest;
  return builder.op(Op::Add, {total, builder.u32(whole)});
}

ValueId Offset::count(ir::Builder& builder, uint64_t stride) const {
  return is_zero() ? builder.u32(0) : Offset(*this).take(builder, stride);
}

ValueId Pointer::root(ir::Builder& builder) const {
  return selector ? selector : builder.u32(roots.empty() ? kNull : *roots.begin());
}

Pointer Pointer::plus(int64_t bytes) const {
  Pointer moved = *this;
  moved.offset.constant += bytes;
  return moved;
}

Pointer Pointer::plus(ir::Builder& builder, ValueId index, int64_t stride, const Shape* array) const {
  index = builder.convert(Scalar::U32, index);
  if (const auto known = builder.module.constant_bits(index)) return plus(static_cast<int32_t>(*known) * stride);
  if (stride == 0) return *this;
  Pointer moved = *this;
  if (stride < 0) index = builder.op(Op::Subtract, {builder.u32(0), index});
  moved.offset.terms.push_back({.index = index, .stride = static_cast<uint64_t>(std::abs(stride)), .array = array});
  return moved;
}

Pointer select_pointer(ir::Builder& builder, ValueId condition, const Pointer& if_true, const Pointer& if_false) {
  Pointer chosen{.roots = if_true.roots};
  chosen.roots.insert_range(if_false.roots);
  if (chosen.roots.size() > 1) {
    chosen.selector = builder.select(condition, if_true.root(builder), if_false.root(builder));
  }
  const uint64_t granule = std::gcd(if_true.offset.granule(), if_false.offset.granule());
  const ValueId yes = if_true.offset.count(builder, granule);
  const ValueId no = if_false.offset.count(builder, granule);
  return chosen.plus(builder, yes == no ? yes : builder.select(condition, yes, no), static_cast<int64_t>(granule));
}

Operand zero_operand(ir::Builder& builder, const Shape& shape) {
  if (!shape.is_split()) return {.value = builder.zero(shape.type)};
  Operand zero{.pointer = {.roots = {kNull}}};
  for (uint32_t i = 0; i < shape.part_count(); ++i) zero.parts.push_back(zero_operand(builder, shape.part(i)));
  return zero;
}

Operand join_operands(ir::Builder& builder, const Shape& shape, std::vector<Operand> parts) {
  if (shape.is_split()) return {.parts = std::move(parts)};
  std::vector<ValueId> values;
  values.reserve(parts.size());
  for (const Operand& part : parts) values.push_back(part.value);
  return {.value = join_parts(builder, shape, std::move(values))};
}

}  // namespace spate::cuda_frontend
