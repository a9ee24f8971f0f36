#include "spate/hub/graph/operators/sampling.hpp"

#include <algorithm>
#include <utility>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub::graph {
namespace {

/// `x` is dense in `order`, in which the one or two tables' axes start at `first`.
Value sample_neighbours(Planner& planner, const Value& x, const Order& order, size_t first,
                        std::span<const AxisTable> tables, kernels::ResampleAxesArguments arguments) {
  Shape shape = x.shape;
  std::vector<int64_t> sources;
  std::vector<float> shares;
  if (tables.size() == 1) {
    sources = {0};
    shares = {1};
  }
  for (const AxisTable& table : tables) {
    shape[table.axis] = table.out_size;
    sources.append_range(table.sources);
    shares.append_range(table.shares);
    const kernels::ResampledAxis axis{static_cast<uint32_t>(x.shape[table.axis]), static_cast<uint32_t>(table.out_size),
                                      static_cast<uint32_t>(table.taps)};
    arguments.down = std::exchange(arguments.across, axis);
  }
  arguments.outer = count_over(x.shape, std::span(order).first(first));
  arguments.inner = count_over(x.shape, std::span(order).subspan(first + tables.size()));

  const Shape entries{std::ssize(sources)};
  const Value positions = Value::of(entries, std::move(sources));
  const Value weights = Value::of(entries, std::move(shares), Element::Single);
  Value y = Value::fresh(shape, order);
  planner.add({y, x, positions, weights}, [=](const Launch& launch, const Placement& at) {
    kernels::ResampleAxesArguments placed = arguments;
    placed.x = at[x];
    placed.sources = BufferOf<uint32_t>(at[positions]);
    placed.shares = BufferOf<float>(at[weights]);
    placed.y = at[y];
    kernels::resample_axes(launch, placed);
  });
  return y;
}

}  // namespace

AxisTable::AxisTable(size_t of_axis, int64_t results, int64_t taps_each)
    : axis(of_axis), out_size(results), taps(taps_each) {
  constexpr int64_t kMostEntries = 1 << 24;
  if (results < 0 || taps < 1 || results > kMostEntries / taps)
    fail("axis {} would have {} results of {} elements each, and may have {} in all", axis, results, taps,
         kMostEntries);
}

uint32_t count_over(const Shape& shape, std::span<const size_t> axes) {
  int64_t count = 1;
  for (const size_t axis : axes) count *= shape[axis];
  return static_cast<uint32_t>(count);
}

Value sample(Planner& planner, Value x, std::vector<AxisTable> tables, kernels::Reduction reduction, float fill) {
  if (tables.empty()) return x;
  const Order order = x.order();
  const auto place_of = [&](const AxisTable& table) -> size_t {
    return std::ranges::find(order, table.axis) - order.begin();
  };
  std::ranges::sort(tables, {}, place_of);
  x = planner.dense(x, order);
  for (std::span<const AxisTable> rest = tables; !rest.empty();) {
    const size_t together = rest.size() > 1 && place_of(rest[1]) == place_of(rest[0]) + 1 ? 2 : 1;
    x = sample_neighbours(planner, x, order, place_of(rest[0]), rest.first(together),
                          {.reduction = reduction, .fill = fill});
    rest = rest.subspan(together);
  }
  return x;
}

}  // namespace spate::hub::graph
