// The operators that tell of a shape, or give the same elements another.

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/graph/operator.hpp"

namespace spate::hub::graph {
namespace {

Values lower_identity(const Call& call) { return {call.input(0)}; }

Values lower_dropout(const Call& call) {
  if (call.has(2)) fail("training isn't supported");
  return {call.input(0)};
}

/// Every type of float stands for the executor's precision, and both types of integer for int64.
Values lower_cast(const Call& call) {
  const Value& x = call.input(0);
  const std::string to = onnx_type_name(call.node.integer("to", 0));
  if (to == "FLOAT" || to == "FLOAT16") return {x.is_integer() ? Value::of(x.shape, floats_of(x)) : x};
  if (to == "INT32" || to == "INT64") return {x.is_integer() ? x : Value::of(x.shape, integers_of(x))};
  fail("the type {} isn't supported", to);
}

Values lower_shape(const Call& call) {
  const Shape& shape = call.input(0).shape;
  const int64_t rank = std::ssize(shape);
  const auto bound = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  const int64_t first = bound(call.node.integer("start", 0));
  const int64_t end = std::max(first, bound(call.node.integer("end", rank)));
  return {Value::of({end - first}, Shape(shape.begin() + first, shape.begin() + end))};
}

Values lower_size(const Call& call) { return {Value::of({}, Shape{call.input(0).count()})}; }

/// Its attribute `value` has become its second input.
Values lower_constant_of_shape(const Call& call) {
  return {call.planner.reshape(call.has(1) ? call.input(1) : Value::scalar(0), {}).expanded(call.integers(0))};
}

Values lower_reshape(const Call& call) {
  const Value& x = call.input(0);
  Shape shape = call.integers(1);
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] != 0 || call.node.integer("allowzero", 0) != 0) continue;
    if (i >= x.rank()) fail("the shape {} has no axis {} to keep", x.shape, i);
    shape[i] = x.shape[i];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    const Shape wanted = shape;
    *open = 1;
    const int64_t others = count_of(shape);
    if (others == 0 || x.count() % others != 0) fail("the shape {} can't become {}", x.shape, wanted);
    *open = x.count() / others;
  }
  return {call.planner.reshape(x, shape)};
}

Values lower_flatten(const Call& call) {
  const Value& x = call.input(0);
  const int64_t axis = call.node.integer("axis", 1);
  const size_t split = axis == std::ssize(x.shape) ? x.rank() : axis_of(axis, x.rank());
  const std::span sizes(x.shape);
  return {call.planner.reshape(x, {count_of(sizes.first(split)), count_of(sizes.subspan(split))})};
}

std::set<size_t> distinct_axes(const Shape& axes, size_t rank) {
  std::set<size_t> distinct;
  for (const int64_t axis : axes) {
    if (!distinct.insert(axis_of(axis, rank)).second) fail("its axes {} name one twice", axes);
  }
  return distinct;
}

Values lower_squeeze(const Call& call) {
  const Value& x = call.input(0);
  const std::optional<Shape> listed = call.list(1, "axes");
  const std::set<size_t> axes = distinct_axes(listed.value_or(Shape()), x.rank());
  Shape shape;
  for (size_t i = 0; i < x.rank(); ++i) {
    if (listed ? !axes.contains(i) : x.shape[i] != 1) shape.push_back(x.shape[i]);
  }
  return {call.planner.reshape(x, shape)};
}

Values lower_unsqueeze(const Call& call) {
  const Value& x = call.input(0);
  const std::optional<Shape> listed = call.list(1, "axes");
  if (!listed) fail("it has no axes");
  Shape shape = x.shape;
  for (const size_t axis : distinct_axes(*listed, x.rank() + listed->size()))
    shape.insert(shape.begin() + static_cast<int64_t>(axis), 1);
  return {call.planner.reshape(x, shape)};
}

Values lower_transpose(const Call& call) {
  const Value& x = call.input(0);
  Order order;
  for (const int64_t axis : call.node.list("perm").value_or(Shape())) order.push_back(axis_of(axis, x.rank()));
  if (!order.empty()) return {x.permuted(order)};
  order = row_major_order(x.rank());
  std::ranges::reverse(order);
  return {x.permuted(order)};
}

Values lower_expand(const Call& call) {
  return {call.input(0).expanded(broadcast_shape(call.input(0).shape, call.integers(1)))};
}

}  // namespace

std::vector<Operator> shape_operators() {
  return {{"Identity", 1, lower_identity},
          {"Constant", 0, lower_identity},  // Its attribute has become its input.
          {"Dropout", 3, lower_dropout},
          {"Cast", 1, lower_cast},
          {"Shape", 1, lower_shape},
          {"Size", 1, lower_size},
          {"ConstantOfShape", 1, lower_constant_of_shape},
          {"Reshape", 2, lower_reshape},
          {"Flatten", 1, lower_flatten},
          {"Squeeze", 2, lower_squeeze},
          {"Unsqueeze", 2, lower_unsqueeze},
          {"Transpose", 1, lower_transpose},
          {"Expand", 2, lower_expand}};
}

}  // namespace spate::hub::graph
