#pragma once

#include "spate/hub/graph/node.hpp"
#include "spate/hub/graph/planner.hpp"

namespace spate::hub::graph {

using Values = std::vector<Value>;
/// What nodes have made of their constants, by node and role.
using Prepared = std::map<std::pair<const Node*, std::string_view>, Value>;

/// A node, with its inputs for one run. The functions throw an Error when an input is absent or of the wrong kind.
struct Call {
  bool has(size_t index) const { return index < inputs.size() && inputs[index]; }
  bool wants(size_t output) const { return output < node.outputs.size() && !node.outputs[output].empty(); }
  const Value& input(size_t index) const;
  const Value& floats(size_t index) const;
  Values all_inputs() const;
  Shape integers(size_t index) const;
  /// What later versions of an operator take as that input, and earlier ones as that attribute.
  std::optional<Shape> list(size_t index, std::string_view attribute) const;
  /// Gives what `make` gives from that input alone. If the input is a constant or absent, that is made only once.
  Value prepare(std::string_view role, size_t index, const std::function<Value()>& make) const;

  Planner& planner;
  const Node& node;
  int64_t opset = 0;
  std::vector<std::optional<Value>> inputs;
  Prepared& prepared;
};

inline constexpr size_t kAnyNumber = SIZE_MAX;

struct Operator {
  std::string_view name;
  size_t most_inputs = 1;
  /// Checks the inputs, and gives the outputs, with the steps that compute them: so it also infers the shapes.
  std::function<Values(const Call&)> lower;
  /// The inputs from this one on steer it, so their numbers must be known before the run.
  size_t first_steering = kAnyNumber;
};

/// Null when we lack it.
const Operator* find_operator(std::string_view name);
/// ONNX's, in sorted order.
std::vector<std::string_view> operator_names();

/// Gives a value for each output of the node, up to its last named one. An Error names the node.
Values lower(const Call& call);

/// The function, if the node applies one that a product can end with to its first input.
std::optional<Formula> activation_of(const Node& node);

// Each file in operators/ lists its own.
std::vector<Operator> arithmetic_operators();
std::vector<Operator> shape_operators();
std::vector<Operator> movement_operators();
std::vector<Operator> product_operators();
std::vector<Operator> pooling_operators();
std::vector<Operator> resize_operators();
std::vector<Operator> reduction_operators();

}  // namespace spate::hub::graph
