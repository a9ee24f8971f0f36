#include "spate/hub/graph/planner.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub::graph {

void Planner::add(std::vector<Value> uses, std::function<void(const Launch&, const Placement&)> record) {
  if (uses.front().count() == 0) return;
  for (const Value& value : uses) {
    if (value.count() == 0) fail("it isn't supported on the empty shape {}", value.shape);
  }
  steps_.emplace_back(std::move(uses), std::move(record), subject_);
}

Value Planner::room_for(const Shape& shape, const Order& order, std::span<const Value> sources) {
  const bool integers = sources.front().is_integer();
  if (std::ranges::any_of(sources, [&](const Value& value) { return value.is_integer() != integers; }))
    fail("it mixes floats and integers");
  const bool known = std::ranges::all_of(sources, &Value::is_known);
  if (integers && !known) fail("integers that the device computes can only be outputs of the graph");
  if (integers) return known_zeros(shape, order, Element::Integer);
  return known && count_of(shape) <= kMostFolded ? known_zeros(shape, order, Element::Float)
                                                 : Value::fresh(shape, order);
}

void Planner::map_into(const Formula& formula, std::vector<Value> operands, const Value& y) {
  if (y.is_known()) {
    fold(formula, operands, y);
    return;
  }
  std::vector<Value> uses{y};
  uses.append_range(operands);
  add(std::move(uses), [formula, operands = std::move(operands), y](const Launch& launch, const Placement& at) {
    std::vector<kernels::Strided> strided;
    strided.reserve(operands.size());
    for (const Value& operand : operands) strided.emplace_back(at[operand], operand.start, operand.strides);
    kernels::map_elements(launch, formula, y.shape, strided, {at[y], y.start, y.strides});
  });
}

Value Planner::map(const Formula& formula, std::vector<Value> operands) {
  Shape shape;
  for (const Value& operand : operands) shape = broadcast_shape(shape, operand.shape);
  const auto whole = std::ranges::find_if(operands, [&](const Value& operand) {
    return operand.shape == shape && !std::ranges::contains(operand.strides, 0);
  });
  Value y = room_for(shape, whole == operands.end() ? row_major_order(shape.size()) : whole->order(), operands);
  for (Value& operand : operands) operand = operand.expanded(shape);
  map_into(formula, std::move(operands), y);
  return y;
}

Value Planner::dense(const Value& value, const Order& order) {
  if (value.is_dense(order)) return value;
  Value y = room_for(value.shape, order, std::span(&value, 1));
  copy(value, y);
  return y;
}

Value Planner::single(const Value& value) {
  if (precision_ == Scalar::F32) return row_major(value);
  if (value.is_known()) return Value::of(value.shape, floats_of(value), Element::Single);
  const Value x = row_major(value);
  Value y = Value::fresh(x.shape, row_major_order(x.rank()), Element::Single);
  add({y, x}, [=](const Launch& launch, const Placement& at) {
    kernels::widen_elements(launch, at[x], BufferOf<float>(at[y]));
  });
  return y;
}

Value Planner::reshape(const Value& value, const Shape& shape) {
  const std::optional<Value> view = value.viewed_as(shape);
  return view ? *view : row_major(value).viewed_as(shape).value();
}

Value Planner::concat(std::span<const Value> parts, size_t axis, const Order& order) {
  Shape shape = parts.front().shape;
  shape[axis] = 0;
  for (const Value& part : parts) {
    Shape others = part.shape;
    if (others.size() == shape.size()) others[axis] = shape[axis];
    if (others != shape) fail("the shapes {} and {} can't be joined on axis {}", parts.front().shape, part.shape, axis);
    shape[axis] += part.shape[axis];
  }
  Value y = room_for(shape, order, parts);
  int64_t first = 0;
  for (const Value& part : parts) {
    copy(part, y.sliced(axis, first, part.shape[axis]));
    first += part.shape[axis];
  }
  return y;
}

}  // namespace spate::hub::graph
