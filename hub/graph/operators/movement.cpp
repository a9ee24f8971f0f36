// The operators that pick elements out, or put them together.

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/hub/graph/operator.hpp"
#include "spate/hub/graph/operators/sampling.hpp"

namespace spate::hub::graph {
namespace {

Values lower_concat(const Call& call) {
  if (!call.node.list("axis")) fail("it has no axis");
  const Values parts = call.all_inputs();
  const Value& largest = *std::ranges::max_element(parts, {}, &Value::count);
  return {call.planner.concat(parts, axis_of(call.node.integer("axis", 0), parts.front().rank()), largest.order())};
}

Values lower_split(const Call& call) {
  const Value& x = call.input(0);
  const size_t axis = axis_of(call.node.integer("axis", 0), x.rank());
  const int64_t length = x.shape[axis];
  const int64_t count = std::ssize(call.node.outputs);
  Shape sizes = call.list(1, "split").value_or(Shape());
  if (sizes.empty()) {
    sizes.assign(count, (length + count - 1) / count);
    sizes.back() = length - (sizes.front() * (count - 1));
  }
  Values parts;
  int64_t first = 0;
  for (const int64_t size : sizes) {
    if (size < 0 || size > length - first) break;
    parts.push_back(x.sliced(axis, first, size));
    first += size;
  }
  if (first != length || parts.size() != sizes.size() || std::ssize(parts) != count)
    fail("an axis of {} can't be split into {} parts of {}", length, count, sizes);
  return parts;
}

Values lower_slice(const Call& call) {
  Value x = call.input(0);
  const Shape starts = call.list(1, "starts").value_or(Shape());
  const Shape ends = call.list(2, "ends").value_or(Shape());
  const Order leading = row_major_order(starts.size());
  const Shape axes = call.list(3, "axes").value_or(Shape(leading.begin(), leading.end()));
  const Shape steps = call.has(4) ? call.integers(4) : Shape(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size())
    fail("its starts {}, ends {}, axes {} and steps {} differ in length", starts, ends, axes, steps);
  for (size_t i = 0; i < starts.size(); ++i) {
    const size_t axis = axis_of(axes[i], x.rank());
    const int64_t length = x.shape[axis];
    const int64_t step = std::clamp(steps[i], -kMostElements, kMostElements);
    if (step == 0) fail("it has a step of 0");
    if (length == 0) continue;
    const auto bound = [&](int64_t at, int64_t least) {
      return std::clamp(at < 0 ? at + length : at, least, step > 0 ? length : length - 1);
    };
    const int64_t first = bound(starts[i], 0);
    const int64_t distance = step > 0 ? bound(ends[i], 0) - first : first - bound(ends[i], -1);
    x = x.sliced(axis, first, (std::max<int64_t>(distance, 0) + std::abs(step) - 1) / std::abs(step), step);
  }
  return {x};
}

Values lower_gather(const Call& call) {
  const Value& x = call.input(0);
  const size_t axis = axis_of(call.node.integer("axis", 0), x.rank());
  const int64_t length = x.shape[axis];
  const Shape indices = call.integers(1);
  AxisTable table(axis, std::ssize(indices), 1);
  for (const int64_t index : indices) {
    if (index < -length || index >= length) fail("an axis of {} has no index {}", length, index);
    table.add(index < 0 ? index + length : index);
  }
  Value picked = x.sliced(axis, 0, 0);
  if (x.is_known() || indices.size() == 1) {
    Values parts;
    for (const int64_t index : table.sources) parts.push_back(x.sliced(axis, index, 1));
    if (!parts.empty()) picked = parts.size() == 1 ? parts[0] : call.planner.concat(parts, axis, x.order());
  } else {
    picked = sample(call.planner, call.floats(0), {table});
  }
  Shape shape = x.shape;
  shape.insert_range(shape.erase(shape.begin() + static_cast<int64_t>(axis)), call.input(1).shape);
  return {call.planner.reshape(picked, shape)};
}

int64_t padded_source(std::string_view mode, int64_t at, int64_t length) {
  const auto wrapped = [&](int64_t period) { return ((at % period) + period) % period; };
  if (at >= 0 && at < length) return at;
  if (mode == "constant") return AxisTable::kFill;
  if (length == 0) fail("an empty axis has no elements to pad with");
  if (mode == "edge" || length == 1) return std::clamp<int64_t>(at, 0, length - 1);
  if (mode == "wrap") return wrapped(length);
  const int64_t period = 2 * (length - 1);
  return std::min(wrapped(period), period - wrapped(period));
}

Values lower_pad(const Call& call) {
  const Value& x = call.floats(0);
  const std::string mode = call.node.text("mode", "constant");
  if (mode != "constant" && mode != "edge" && mode != "wrap" && mode != "reflect")
    fail("it has no mode {}", excerpt(mode));
  const Shape pads = call.list(1, "pads").value_or(Shape());
  const Order all = row_major_order(x.rank());
  const Shape axes = call.has(3) ? call.integers(3) : Shape(all.begin(), all.end());
  if (pads.size() != 2 * axes.size()) fail("its pads {} don't suit {} axes", pads, axes.size());
  const std::vector<float> fill = call.has(2) ? floats_of(call.floats(2)) : std::vector<float>();

  std::vector<AxisTable> tables;
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = axis_of(axes[i], x.rank());
    const int64_t before = std::clamp(pads[i], -kMostElements, kMostElements);
    const int64_t after = std::clamp(pads[axes.size() + i], -kMostElements, kMostElements);
    if (before == 0 && after == 0) continue;
    if (std::ranges::contains(tables, axis, &AxisTable::axis)) fail("its axes {} name one twice", axes);
    AxisTable& table = tables.emplace_back(axis, before + x.shape[axis] + after, 1);
    for (int64_t at = 0; at < table.out_size; ++at) table.add(padded_source(mode, at - before, x.shape[axis]));
  }
  return {sample(call.planner, x, tables, kernels::Reduction::Sum,
                 fill.empty() ? call.node.number("value", 0) : fill.front())};
}

}  // namespace

std::vector<Operator> movement_operators() {
  return {{"Concat", kAnyNumber, lower_concat},
          {"Split", 2, lower_split},
          {"Slice", 5, lower_slice},
          {"Gather", 2, lower_gather},
          {"Pad", 4, lower_pad, 1}};
}

}  // namespace spate::hub::graph
