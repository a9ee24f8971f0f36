#pragma once

#include "spate/hub/graph/planner.hpp"
#include "spate/kernels/graph/axes.hpp"

namespace spate::hub::graph {

/// Where the results along one axis come from. Pooling, resizing, padding and gathering differ only in this.
struct AxisTable {
  static constexpr int64_t kFill = -1;

  /// Throws an Error when it would be too large.
  AxisTable(size_t of_axis, int64_t results, int64_t taps_each);
  void add(int64_t source, double share = 1) {
    sources.push_back(source);
    shares.push_back(static_cast<float>(share));
  }

  size_t axis;
  int64_t out_size;
  int64_t taps;
  std::vector<int64_t> sources;  ///< [result][tap]: a position on the axis, or kFill.
  std::vector<float> shares;
};

/// The tables are of different axes. One step does two that are neighbours in memory.
Value sample(Planner& planner, Value x, std::vector<AxisTable> tables,
             kernels::Reduction reduction = kernels::Reduction::Sum, float fill = 0);

/// How many elements those axes of the shape have.
uint32_t count_over(const Shape& shape, std::span<const size_t> axes);

}  // namespace spate::hub::graph
