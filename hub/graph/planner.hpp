#pragma once

#include <functional>
#include <map>

#include "spate/hub/graph/folding.hpp"

namespace spate::hub::graph {

/// Where each storage lies on the device.
struct Placement {
  const Buffer& operator[](const Value& value) const { return buffers.at(value.storage); }

  std::map<std::shared_ptr<Storage>, Buffer> buffers;
};

/// Launches that wait for their memory.
struct Step {
  std::vector<Value> uses;  ///< The first is written, and the others are read.
  std::function<void(const Launch&, const Placement&)> record;
  std::string subject;  ///< For messages.
};

/// Collects the steps of a run. What it can work out from known values, it does on the spot, with no step.
class Planner {
 public:
  explicit Planner(Scalar precision = Scalar::F32) : precision_(precision) {}

  Scalar precision() const { return precision_; }
  /// Names the steps that follow.
  void work_on(std::string subject) { subject_ = std::move(subject); }
  /// It leaves out a step whose result is empty.
  void add(std::vector<Value> uses, std::function<void(const Launch&, const Placement&)> record);
  std::vector<Step> take_steps() { return std::move(steps_); }

  /// The operands broadcast. The result lies in the order of the first that has its shape.
  Value map(const Formula& formula, std::vector<Value> operands);
  Value map(Function function, std::vector<Value> operands) { return map(Formula{function}, std::move(operands)); }
  /// `to` has the same shape, and is a view of what `room_for` gave.
  void copy(const Value& from, const Value& to) { map_into({}, {from}, to); }
  /// Room for a result that is made of those values.
  static Value room_for(const Shape& shape, const Order& order, std::span<const Value> sources);

  // These copy only when they must.
  Value dense(const Value& value, const Order& order);
  Value row_major(const Value& value) { return dense(value, row_major_order(value.rank())); }
  /// Row-major floats that are f32 on the device, whatever the precision. Only a kernel that expects so may read them.
  Value single(const Value& value);
  Value reshape(const Value& value, const Shape& shape);
  Value concat(std::span<const Value> parts, size_t axis, const Order& order);

 private:
  void map_into(const Formula& formula, std::vector<Value> operands, const Value& y);

  Scalar precision_;
  std::vector<Step> steps_;
  std::string subject_;
};

}  // namespace spate::hub::graph
