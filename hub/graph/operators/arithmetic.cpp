// The operators that work element by element.

#include <cmath>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/graph/operator.hpp"

namespace spate::hub::graph {
namespace {

Operator unary_operator(std::string_view name, Function function) {
  return {name, 1, [function](const Call& call) { return Values{call.planner.map(function, {call.input(0)})}; }};
}

Operator binary_operator(std::string_view name, Function function) {
  return {name, 2,
          [function](const Call& call) { return Values{call.planner.map(function, {call.input(0), call.input(1)})}; }};
}

Value joined(const Call& call, Function function) {
  Value result = call.input(0);
  for (size_t i = 1; i < call.inputs.size(); ++i) result = call.planner.map(function, {result, call.input(i)});
  return result;
}

Operator joining_operator(std::string_view name, Function function) {
  return {name, kAnyNumber, [function](const Call& call) { return Values{joined(call, function)}; }};
}

Values lower_mean(const Call& call) {
  const Value count = Value::scalar(static_cast<float>(call.inputs.size()));
  return {call.planner.map(Function::Divide, {joined(call, Function::Add), count})};
}

Values lower_activation(const Call& call) { return {call.planner.map(*activation_of(call.node), {call.floats(0)})}; }

Values lower_clip(const Call& call) {
  if (!call.input(0).is_integer() && activation_of(call.node)) return lower_activation(call);
  Value result = call.input(0);
  if (call.has(1)) result = call.planner.map(Function::Larger, {result, call.input(1)});
  if (call.has(2)) result = call.planner.map(Function::Smaller, {result, call.input(2)});
  return {result};
}

Values lower_power(const Call& call) {
  const Value& base = call.floats(0);
  Value exponent = call.input(1);
  if (exponent.is_integer()) exponent = Value::of(exponent.shape, floats_of(exponent));
  return {call.planner.map(Function::Power, {base, exponent})};
}

Values lower_prelu(const Call& call) {
  const Value below = call.planner.map(Formula{Function::Clip, -INFINITY, 0}, {call.floats(0)});
  const Value above = call.planner.map(Function::Relu, {call.floats(0)});
  return {call.planner.map(Function::MultiplyAdd, {below, call.floats(1).expanded(below.shape), above})};
}

Values lower_batch_normalization(const Call& call) {
  if (call.node.integer("training_mode", 0) != 0) fail("training isn't supported");
  const Value& x = call.floats(0);
  if (x.rank() < 2) fail("the shape {} has no channels", x.shape);
  Planner& planner = call.planner;
  Shape across(x.rank() - 1, 1);
  across[0] = x.shape[1];
  const auto of_channels = [&](size_t index) { return planner.reshape(call.floats(index), across); };
  const Value epsilon = Value::scalar(call.node.number("epsilon", 1e-5F));
  const Value deviation = planner.map(Function::SquareRoot, {planner.map(Function::Add, {of_channels(4), epsilon})});
  const Value scale = planner.map(Function::Divide, {of_channels(1), deviation});
  const Value shift =
      planner.map(Function::MultiplyAdd, {planner.map(Function::Negate, {of_channels(3)}), scale, of_channels(2)});
  return {planner.map(Function::MultiplyAdd, {x, scale, shift})};
}

std::optional<Formula> clip_of(const Node& node) {
  Formula formula{Function::Clip, node.number("min", -INFINITY), node.number("max", INFINITY)};
  for (const size_t index : {1, 2}) {
    if (!node.has(index)) continue;
    const Value* bound = node.constant_floats(index);
    if (bound == nullptr || bound->count() != 1) return std::nullopt;
    (index == 1 ? formula.alpha : formula.beta) = floats_of(*bound).front();
  }
  return formula;
}

}  // namespace

std::optional<Formula> activation_of(const Node& node) {
  const std::string& name = node.operation;
  if (name == kFormula && node.formula.function <= Function::HardSwish) return node.formula;
  if (name == "Relu") return Formula{Function::Relu};
  if (name == "Sigmoid") return Formula{Function::Sigmoid};
  if (name == "Tanh") return Formula{Function::Tanh};
  if (name == "LeakyRelu") return Formula{Function::LeakyRelu, node.number("alpha", 0.01F)};
  if (name == "HardSwish") return Formula{Function::HardSwish, 1.0F / 6, 0.5F};
  if (name == "HardSigmoid")
    return Formula{Function::HardSigmoid, node.number("alpha", 0.2F), node.number("beta", 0.5F)};
  if (name == "Gelu") return Formula{node.text("approximate", "") == "tanh" ? Function::GeluTanh : Function::Gelu};
  return name == "Clip" ? clip_of(node) : std::nullopt;
}

std::vector<Operator> arithmetic_operators() {
  return {
      {kFormula, 3, [](const Call& call) { return Values{call.planner.map(call.node.formula, call.all_inputs())}; }},
      {"Relu", 1, lower_activation},
      {"Sigmoid", 1, lower_activation},
      {"Tanh", 1, lower_activation},
      {"LeakyRelu", 1, lower_activation},
      {"HardSwish", 1, lower_activation},
      {"HardSigmoid", 1, lower_activation},
      {"Gelu", 1, lower_activation},
      {"Clip", 3, lower_clip},
      {"PRelu", 2, lower_prelu},
      unary_operator("Abs", Function::Absolute),
      unary_operator("Neg", Function::Negate),
      unary_operator("Reciprocal", Function::Reciprocal),
      unary_operator("Sqrt", Function::SquareRoot),
      unary_operator("Exp", Function::Exponential),
      unary_operator("Log", Function::Logarithm),
      unary_operator("Erf", Function::ErrorFunction),
      unary_operator("Floor", Function::Floor),
      unary_operator("Ceil", Function::Ceiling),
      binary_operator("Add", Function::Add),
      binary_operator("Sub", Function::Subtract),
      binary_operator("Mul", Function::Multiply),
      binary_operator("Div", Function::Divide),
      {"Pow", 2, lower_power},
      joining_operator("Sum", Function::Add),
      joining_operator("Max", Function::Larger),
      joining_operator("Min", Function::Smaller),
      {"Mean", kAnyNumber, lower_mean},
      {"BatchNormalization", 5, lower_batch_normalization}};
}

}  // namespace spate::hub::graph
