#pragma once

#include "spate/hub/graph/graph.hpp"
#include "spate/hub/graph/operator.hpp"

namespace spate::hub::graph {

/// A row-major tensor on the host. It has either floats or integers.
struct Array {
  Shape shape;
  std::vector<float> floats;
  std::vector<int64_t> integers;

  bool operator==(const Array&) const = default;
};

/// One buffer, which holds the storages one after another in time.
struct Slot {
  uint64_t bytes = 0;
  std::vector<std::shared_ptr<Storage>> tenants;
};

/// A graph's work for inputs of some shapes, and the memory that it takes. It holds nothing on a device.
struct Plan {
  /// It reads the numbers only of the inputs that steer. Throws an Error that names the file, the node and the fault.
  Plan(const Graph& graph, std::span<const Array> given, Scalar in_precision, Prepared& prepared);

  /// On the device.
  uint64_t bytes_of(const Storage& storage) const;

  Scalar precision;
  /// Floats enter and leave as f32, row-major. An input that steers, and perhaps an output, is known.
  Values inputs;
  Values outputs;
  std::vector<Step> steps;
  std::vector<std::shared_ptr<Storage>> constants;  ///< Those that the steps read.
  /// For all else, from the largest. They are buffers of their own, so no two arguments of a dispatch share one.
  std::vector<Slot> slots;
};

}  // namespace spate::hub::graph
