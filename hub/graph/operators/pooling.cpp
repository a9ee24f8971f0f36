// A window's largest element, or its mean, is that of each axis in turn.

#include <cmath>

#include "spate/hub/graph/operator.hpp"
#include "spate/hub/graph/operators/sampling.hpp"
#include "spate/hub/graph/operators/windows.hpp"

namespace spate::hub::graph {
namespace {

AxisTable pooling_table(size_t axis, const Window& window, bool counts_padding) {
  AxisTable table(axis, window.out_size, window.taps);
  for (int64_t result = 0; result < window.out_size; ++result) {
    const auto position = [&](int64_t tap) {
      return (result * window.stride) + (tap * window.dilation) - window.before;
    };
    const auto is_inside = [&](int64_t tap) { return position(tap) >= 0 && position(tap) < window.size; };
    double counted = 0;
    for (int64_t tap = 0; tap < window.taps; ++tap) {
      if (counts_padding ? position(tap) < window.size + window.after : is_inside(tap)) ++counted;
    }
    for (int64_t tap = 0; tap < window.taps; ++tap)
      table.add(is_inside(tap) ? position(tap) : AxisTable::kFill, 1 / std::max(counted, 1.0));
  }
  return table;
}

Values pooled(const Call& call, kernels::Reduction reduction, float fill) {
  const Value& x = call.floats(0);
  std::vector<AxisTable> tables;
  for (const Window& window : windows_of(call.node, x.shape, call.node.list("kernel_shape").value_or(Shape())))
    tables.push_back(pooling_table(2 + tables.size(), window, call.node.integer("count_include_pad", 0) != 0));
  return {sample(call.planner, x, tables, reduction, fill)};
}

}  // namespace

std::vector<Operator> pooling_operators() {
  return {{"MaxPool", 1, [](const Call& call) { return pooled(call, kernels::Reduction::Largest, -INFINITY); }},
          {"AveragePool", 1, [](const Call& call) { return pooled(call, kernels::Reduction::Sum, 0); }}};
}

}  // namespace spate::hub::graph
