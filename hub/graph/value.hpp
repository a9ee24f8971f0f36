#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace spate::hub::graph {

using Shape = std::vector<int64_t>;
/// Axes, from the one that counts slowest in memory.
using Order = std::vector<size_t>;

/// Of the elements of a tensor, and of each of its sizes.
inline constexpr int64_t kMostElements = INT32_MAX;

/// Throws an Error for a negative size, and past kMostElements.
int64_t count_of(std::span<const int64_t> shape);
Order row_major_order(size_t rank);
/// Counts a negative axis from the end. Throws an Error when there is no such axis.
size_t axis_of(int64_t axis, size_t rank);
/// Throws an Error when the two don't broadcast.
Shape broadcast_shape(const Shape& a, const Shape& b);

enum class Element : uint8_t {
  Float,    ///< On the device, in the executor's precision.
  Single,   ///< On the device, always f32.
  Integer,  ///< On the device, u32.
};

/// Elements that are either known on the host, or computed on the device during a run.
struct Storage {
  Element element = Element::Float;
  int64_t count = 0;
  bool known = false;
  bool lasting = false;  ///< It is the same for all inputs, as weights are.
  std::vector<float> floats;
  std::vector<int64_t> integers;
};

/// A tensor, as a view of a storage. Most of the operators that only move elements give another view.
struct Value {
  /// With no gaps, and no numbers yet.
  static Value fresh(const Shape& shape, const Order& order, Element element = Element::Float);
  static Value of(const Shape& shape, std::vector<float> floats, Element element = Element::Float);
  static Value of(const Shape& shape, std::vector<int64_t> integers);
  static Value scalar(float number) { return of({}, std::vector{number}); }

  size_t rank() const { return shape.size(); }
  int64_t count() const { return count_of(shape); }
  bool is_known() const { return storage->known; }
  bool is_integer() const { return storage->element == Element::Integer; }
  /// That in which its elements lie. The axes of size 1 come first.
  Order order() const;
  /// Whether it starts its storage, and lies in that order with no gaps.
  bool is_dense(const Order& wanted) const;

  // These throw an Error when the arguments don't suit the shape.
  Value permuted(const Order& axes) const;
  Value expanded(const Shape& to) const;
  /// None when it would take a copy.
  std::optional<Value> viewed_as(const Shape& to) const;
  /// The elements must all be there.
  Value sliced(size_t axis, int64_t first, int64_t size, int64_t step = 1) const;

  std::shared_ptr<Storage> storage;
  Shape shape;
  Shape strides;
  int64_t start = 0;
};

}  // namespace spate::hub::graph
