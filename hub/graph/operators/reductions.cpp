// The operators that look along whole axes.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/graph/operator.hpp"
#include "spate/hub/graph/operators/sampling.hpp"
#include "spate/kernels/normalization/normalization.hpp"

namespace spate::hub::graph {
namespace {

using kernels::Reduction;

struct Summary {
  Reduction reduction = Reduction::Sum;
  bool is_mean = false;
};
constexpr Summary kMean{Reduction::Sum, true};

Order axes_from(size_t first, size_t rank) {
  return std::views::iota(std::min(first, rank), rank) | std::ranges::to<Order>();
}

/// The value's own order if those axes are neighbours in it, and else one in which they come last.
Order order_that_joins(const Value& x, const Order& axes) {
  Order order = x.order();
  const auto is_kept = [&](size_t axis) { return !std::ranges::contains(axes, axis); };
  const auto first = std::ranges::find_if_not(order, is_kept);
  if (std::any_of(first, first + std::ssize(axes), is_kept)) std::ranges::stable_partition(order, is_kept);
  return order;
}

void add_reduction(Planner& planner, const Value& x, const Value& y, const kernels::ReduceArguments& arguments) {
  planner.add({y, x}, [=](const Launch& launch, const Placement& at) {
    kernels::ReduceArguments placed = arguments;
    placed.x = at[x];
    placed.y = at[y];
    kernels::reduce_axis(launch, placed);
  });
}

/// The axes are distinct, and stay with a size of 1.
Value reduced(Planner& planner, Value x, Order axes, Summary summary) {
  Shape shape = x.shape;
  for (const size_t axis : axes) shape[axis] = 1;
  const uint32_t length = count_over(x.shape, axes);
  if (length == 1) return x;
  if (length == 0) {
    const float beyond = summary.reduction == Reduction::Largest ? -INFINITY : INFINITY;
    return Value::scalar(summary.is_mean ? NAN : summary.reduction == Reduction::Sum ? 0 : beyond).expanded(shape);
  }
  std::erase_if(axes, [&](size_t axis) { return x.shape[axis] == 1; });
  const Order order = order_that_joins(x, axes);
  const size_t first = std::ranges::find_first_of(order, axes) - order.begin();
  kernels::AxisShape along{count_over(x.shape, std::span(order).first(first)), length,
                           count_over(x.shape, std::span(order).subspan(first + axes.size()))};
  x = planner.dense(x, order);

  // A long axis with few results would leave most of the device idle, so its parts are reduced first.
  double scale = summary.is_mean ? 1.0 / length : 1;
  if (length > 1024 && (along.inner > 1 || along.outer < 32)) {
    const auto part_length = static_cast<uint32_t>(std::sqrt(length));
    const uint32_t parts = (length + part_length - 1) / part_length;
    const double part_scale = summary.is_mean ? 1.0 / part_length : 1;
    const Value partial = Value::fresh({along.outer, parts, along.inner}, row_major_order(3));
    add_reduction(planner, x, partial, {{}, {}, along, part_length, summary.reduction, static_cast<float>(part_scale)});
    x = partial;
    along.length = parts;
    scale /= part_scale;
  }
  Value y = Value::fresh(shape, order);
  add_reduction(planner, x, y, {{}, {}, along, along.length, summary.reduction, static_cast<float>(scale)});
  return y;
}

Value without_axes(const Call& call, const Value& y, const Order& axes) {
  if (call.node.integer("keepdims", 1) != 0) return y;
  Shape shape;
  for (size_t i = 0; i < y.rank(); ++i) {
    if (!std::ranges::contains(axes, i)) shape.push_back(y.shape[i]);
  }
  return call.planner.reshape(y, shape);
}

Operator reduce_operator(std::string_view name, Summary summary) {
  return {name, 2, [summary](const Call& call) {
            const Value& x = call.floats(0);
            Order axes;
            for (const int64_t listed : call.list(1, "axes").value_or(Shape())) {
              const size_t axis = axis_of(listed, x.rank());
              if (!std::ranges::contains(axes, axis)) axes.push_back(axis);
            }
            if (axes.empty() && call.node.integer("noop_with_empty_axes", 0) == 0) axes = row_major_order(x.rank());
            return Values{without_axes(call, reduced(call.planner, x, axes, summary), axes)};
          }};
}

Operator global_pool_operator(std::string_view name, Summary summary) {
  return {name, 1, [summary](const Call& call) {
            return Values{reduced(call.planner, call.floats(0), axes_from(2, call.floats(0).rank()), summary)};
          }};
}

Values located(const Call& call, bool smallest) {
  const Value x = call.planner.row_major(call.floats(0));
  const size_t axis = axis_of(call.node.integer("axis", 0), x.rank());
  const kernels::AxisShape along{count_over(x.shape, row_major_order(axis)), static_cast<uint32_t>(x.shape[axis]),
                                 count_over(x.shape, axes_from(axis + 1, x.rank()))};
  const bool takes_last = call.node.integer("select_last_index", 0) != 0;
  const Value y = Value::fresh(x.sliced(axis, 0, 1).shape, row_major_order(x.rank()), Element::Integer);
  call.planner.add({y, x}, [=](const Launch& launch, const Placement& at) {
    kernels::locate_on_axis(launch, {at[x], BufferOf<uint32_t>(at[y]), along, smallest, takes_last});
  });
  return {without_axes(call, y, {axis})};
}

/// Before version 13 it took all the axes from its own on as one.
Values lower_softmax(const Call& call) {
  const Value& input = call.floats(0);
  const size_t axis = axis_of(call.node.integer("axis", call.opset < 13 ? 1 : -1), input.rank());
  const Order axes = call.opset < 13 ? axes_from(axis, input.rank()) : Order{axis};
  Order order = input.order();
  std::ranges::stable_partition(order, [&](size_t one) { return !std::ranges::contains(axes, one); });
  const Value x = call.planner.dense(input, order);
  const Value y = Value::fresh(x.shape, order);
  const uint32_t columns = count_over(x.shape, axes);
  call.planner.add({y, x}, [=](const Launch& launch, const Placement& at) {
    kernels::softmax(launch, {at[x], at[y], static_cast<uint32_t>(x.count() / columns), columns});
  });
  return {y};
}

Values lower_layer_normalization(const Call& call) {
  Planner& planner = call.planner;
  const Value x = planner.row_major(call.floats(0));
  const size_t axis = axis_of(call.node.integer("axis", -1), x.rank());
  const Shape row(x.shape.begin() + static_cast<int64_t>(axis), x.shape.end());
  const float epsilon = call.node.number("epsilon", 1e-5F);
  const Value given_gain = call.has(1) ? call.floats(1) : Value::scalar(1);
  const Value given_bias = call.has(2) ? call.floats(2) : Value::scalar(0);
  // The kernel's are the same for every row. Others take a step of their own.
  const bool in_kernel = broadcast_shape(broadcast_shape(row, given_gain.shape), given_bias.shape) == row;
  const Value gain = planner.row_major((in_kernel ? given_gain : Value::scalar(1)).expanded(row));
  const Value bias = planner.row_major((in_kernel ? given_bias : Value::scalar(0)).expanded(row));
  Value y = Value::fresh(x.shape, row_major_order(x.rank()));
  planner.add({y, x, gain, bias}, [=](const Launch& launch, const Placement& at) {
    kernels::layer_norm(launch, {.x = at[x],
                                 .y = at[y],
                                 .rows = static_cast<uint32_t>(x.count() / gain.count()),
                                 .columns = static_cast<uint32_t>(gain.count()),
                                 .gain = at[gain],
                                 .bias = at[bias],
                                 .epsilon = epsilon});
  });
  if (!in_kernel) y = planner.map(Function::MultiplyAdd, {y, given_gain, given_bias});
  if (!call.wants(1) && !call.wants(2)) return {y};

  const Order axes = axes_from(axis, x.rank());
  const Value mean = reduced(planner, x, axes, kMean);
  const Value centred = planner.map(Function::Subtract, {x, mean});
  const Value squares = planner.map(Function::MultiplyAdd, {centred, centred, Value::scalar(epsilon)});
  const Value deviation = planner.map(Function::SquareRoot, {reduced(planner, squares, axes, kMean)});
  return {y, mean, planner.map(Function::Reciprocal, {deviation})};
}

}  // namespace

std::vector<Operator> reduction_operators() {
  return {reduce_operator("ReduceSum", {Reduction::Sum}),
          reduce_operator("ReduceMean", kMean),
          reduce_operator("ReduceMax", {Reduction::Largest}),
          reduce_operator("ReduceMin", {Reduction::Smallest}),
          global_pool_operator("GlobalAveragePool", kMean),
          global_pool_operator("GlobalMaxPool", {Reduction::Largest}),
          {"ArgMax", 1, [](const Call& call) { return located(call, false); }},
          {"ArgMin", 1, [](const Call& call) { return located(call, true); }},
          {"Softmax", 1, lower_softmax},
          {"LayerNormalization", 3, lower_layer_normalization}};
}

}  // namespace spate::hub::graph
