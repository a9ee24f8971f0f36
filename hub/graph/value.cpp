#include "spate/hub/graph/value.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub::graph {

int64_t count_of(std::span<const int64_t> shape) {
  // Sizes beside a zero are held to the limit too, as strides are made of them.
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0) fail("the shape {} has a negative size", shape);
    if (size > kMostElements / count) fail("the shape {} has over {} elements", shape, kMostElements);
    count *= std::max<int64_t>(size, 1);
  }
  return std::ranges::contains(shape, 0) ? 0 : count;
}

Order row_major_order(size_t rank) { return std::views::iota(size_t{0}, rank) | std::ranges::to<Order>(); }

size_t axis_of(int64_t axis, size_t rank) {
  const auto axes = static_cast<int64_t>(rank);
  if (axis < -axes || axis >= axes) fail("a tensor of {} axes has no axis {}", rank, axis);
  return axis < 0 ? axis + axes : axis;
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  Shape both = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = both[both.size() - shorter.size() + i];
    if (size != 1 && shorter[i] != 1 && size != shorter[i]) fail("the shapes {} and {} don't broadcast", a, b);
    if (size == 1) size = shorter[i];
  }
  return both;
}

Value Value::fresh(const Shape& shape, const Order& order, Element element) {
  Value value{std::make_shared<Storage>(element, count_of(shape)), shape, Shape(shape.size())};
  int64_t stride = 1;
  for (const size_t axis : order | std::views::reverse)
    value.strides[axis] = std::exchange(stride, stride * std::max<int64_t>(shape[axis], 1));
  return value;
}

Value Value::of(const Shape& shape, std::vector<float> floats, Element element) {
  Value value = fresh(shape, row_major_order(shape.size()), element);
  if (std::ssize(floats) != value.count()) fail("{} floats don't make the shape {}", floats.size(), shape);
  value.storage->known = true;
  value.storage->floats = std::move(floats);
  return value;
}

Value Value::of(const Shape& shape, std::vector<int64_t> integers) {
  Value value = fresh(shape, row_major_order(shape.size()), Element::Integer);
  if (std::ssize(integers) != value.count()) fail("{} integers don't make the shape {}", integers.size(), shape);
  value.storage->known = true;
  value.storage->integers = std::move(integers);
  return value;
}

Order Value::order() const {
  Order axes = row_major_order(rank());
  std::ranges::stable_sort(axes, std::greater{},
                           [&](size_t axis) { return shape[axis] == 1 ? INT64_MAX : std::abs(strides[axis]); });
  return axes;
}

bool Value::is_dense(const Order& wanted) const {
  int64_t stride = 1;
  for (const size_t axis : wanted | std::views::reverse) {
    if (shape[axis] != 1 && strides[axis] != stride) return false;
    stride *= shape[axis];
  }
  return start == 0;
}

Value Value::permuted(const Order& axes) const {
  if (!std::ranges::is_permutation(axes, row_major_order(rank()))) fail("{} is no order of {} axes", axes, rank());
  Value view = *this;
  for (size_t i = 0; i < rank(); ++i) {
    view.shape[i] = shape[axes[i]];
    view.strides[i] = strides[axes[i]];
  }
  return view;
}

Value Value::expanded(const Shape& to) const {
  count_of(to);
  if (broadcast_shape(shape, to) != to) fail("the shape {} doesn't broadcast to {}", shape, to);
  Value view{storage, to, Shape(to.size()), start};
  for (size_t i = 0; i < rank(); ++i) {
    const size_t axis = to.size() - rank() + i;
    if (shape[i] == to[axis]) view.strides[axis] = strides[i];
  }
  return view;
}

std::optional<Value> Value::viewed_as(const Shape& to) const {
  if (count_of(to) != count()) fail("the shape {} can't become {}", shape, to);
  Value view{storage, to, Shape(to.size(), 1), start};
  if (count() == 0) return view;
  // From the last axis on, each new one is cut from a stretch of evenly spaced elements, which takes in old ones.
  size_t old = rank();
  int64_t left = 1;
  int64_t stride = 1;
  for (size_t axis = to.size(); axis-- > 0;) {
    while (left % to[axis] != 0) {
      if (shape[--old] == 1) continue;
      if (left == 1) stride = strides[old];
      if (strides[old] != stride * left) return std::nullopt;
      left *= shape[old];
    }
    view.strides[axis] = std::exchange(stride, stride * to[axis]);
    left /= to[axis];
  }
  return view;
}

Value Value::sliced(size_t axis, int64_t first, int64_t size, int64_t step) const {
  Value view = *this;
  view.shape[axis] = size;
  if (size > 0) view.start += first * strides[axis];
  if (size > 1) view.strides[axis] *= step;
  return view;
}

}  // namespace spate::hub::graph
