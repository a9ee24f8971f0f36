#include <cmath>
#include <numbers>

#include "spate/hub/graph/fusion.hpp"
#include "spate/hub/graph/operator.hpp"

namespace spate::hub::graph {
namespace {

/// Says whether a source is what it describes. The matchers of one pattern share what it has bound so far.
using Matcher = std::function<bool(const Source&)>;

std::optional<float> lone_number(const Source& source) {
  const std::optional<Value>& value = source.constant;
  if (!value || value->count() != 1 || value->rank() > 1) return std::nullopt;
  return floats_of(*value).front();
}

Matcher about(float wanted) {
  return [wanted](const Source& source) {
    const std::optional<float> number = lone_number(source);
    return number && std::abs(*number - wanted) <= 1e-6F * wanted;
  };
}

Matcher same_as(const Source& wanted) {
  return [name = wanted.name](const Source& source) { return !name.empty() && source.name == name; };
}

/// It matches anything, and keeps that.
Matcher kept_in(Source& place) {
  return [&place](const Source& source) {
    place = source;
    return true;
  };
}

Matcher either(const Matcher& first, const Matcher& second) {
  return [=](const Source& source) { return first(source) || second(source); };
}

class Patterns {
 public:
  explicit Patterns(const Graph& graph) : wiring_(graph) {}

  /// The one node that gives the same as this one and those before it.
  std::optional<Node> rewritten(const Node& node) const {
    if (node.outputs.size() != 1) return std::nullopt;
    const Source result{node.outputs.front()};
    if (std::optional<Node> norm = layer_norm(node)) return norm;
    // The argument of an activation is read by this node, or by the one before it.
    std::vector<Source> arguments = node.inputs;
    for (const Source& input : node.inputs) {
      if (const Node* before = wiring_.producer(input, "Mul", 2)) arguments.append_range(before->inputs);
    }
    for (const Source& x : arguments) {
      if (const std::optional<Formula> formula = activation(result, same_as(x)))
        return Node{.operation = std::string(kFormula), .inputs = {x}, .outputs = node.outputs, .formula = *formula};
    }
    return std::nullopt;
  }

 private:
  Matcher of(std::string_view operation, const Matcher& operand) const {
    return [=, this](const Source& source) {
      const Node* node = wiring_.producer(source, operation, 1);
      return node != nullptr && operand(node->inputs[0]);
    };
  }

  Matcher of(std::string_view operation, const Matcher& a, const Matcher& b) const {
    return [=, this](const Source& source) {
      const Node* node = wiring_.producer(source, operation, 2);
      if (node == nullptr) return false;
      const bool commutes = operation == "Add" || operation == "Mul";
      return (a(node->inputs[0]) && b(node->inputs[1])) || (commutes && a(node->inputs[1]) && b(node->inputs[0]));
    };
  }

  Matcher divided(const Matcher& x, float by) const {
    return either(of("Div", x, about(by)), of("Mul", x, about(1 / by)));
  }

  /// An activation of that function, whose parameters it keeps.
  Matcher activated(Function function, const Matcher& x, Formula& found) const {
    return [=, this, &found](const Source& source) {
      const Node* node = wiring_.producer(source);
      const std::optional<Formula> formula = node != nullptr && node->has(0) ? activation_of(*node) : std::nullopt;
      if (!formula || formula->function != function || !x(node->inputs[0])) return false;
      found = *formula;
      return true;
    };
  }

  std::optional<Formula> activation(const Source& result, const Matcher& x) const {
    Formula inner;
    if (of("Mul", x, of("Sigmoid", x))(result)) return Formula{Function::Silu};
    if (of("Mul", x, activated(Function::HardSigmoid, x, inner))(result))
      return Formula{Function::HardSwish, inner.alpha, inner.beta};
    const Matcher clipped = activated(Function::Clip, of("Add", x, about(3)), inner);
    if (divided(of("Mul", x, clipped), 6)(result) && inner.alpha == 0 && inner.beta == 6)
      return Formula{Function::HardSwish, 1.0F / 6, 0.5F};
    const Matcher gate = of("Add", of("Erf", divided(x, std::numbers::sqrt2_v<float>)), about(1));
    if (divided(of("Mul", x, gate), 2)(result) || of("Mul", divided(x, 2), gate)(result) ||
        of("Mul", x, divided(gate, 2))(result)) {
      return Formula{Function::Gelu};
    }
    return std::nullopt;
  }

  Matcher mean_of_last_axis(const Matcher& x) const {
    return [=, this](const Source& source) {
      const Node* node = wiring_.producer(source);
      if (node == nullptr || node->operation != "ReduceMean" || !node->has(0)) return false;
      const bool last = node->has(1) ? lone_number(node->inputs[1]) == -1 : node->list("axes") == Shape{-1};
      return last && node->integer("keepdims", 1) != 0 && x(node->inputs[0]);
    };
  }

  /// Spelled out, its squares would overflow f16. It is found as a bare norm, which then takes in a gain and a bias.
  std::optional<Node> layer_norm(const Node& node) const {
    if (node.operation != "Div" || !node.has(0)) return with_gain_or_bias(node);
    const Node* centring = wiring_.producer(node.inputs[0], "Sub", 2);
    if (centring == nullptr || !mean_of_last_axis(same_as(centring->inputs[0]))(centring->inputs[1]))
      return std::nullopt;
    const Matcher centred = same_as(node.inputs[0]);
    const Matcher squares = either(of("Pow", centred, about(2)), of("Mul", centred, centred));
    Source epsilon;
    const Matcher deviation = of("Sqrt", of("Add", mean_of_last_axis(squares), kept_in(epsilon)));
    if (!node.has(1) || !deviation(node.inputs[1]) || !lone_number(epsilon)) return std::nullopt;
    return Node{.operation = "LayerNormalization",
                .inputs = {centring->inputs[0]},
                .outputs = node.outputs,
                .floats = {{"epsilon", {*lone_number(epsilon)}}}};
  }

  std::optional<Node> with_gain_or_bias(const Node& node) const {
    if (node.operation != "Mul" && node.operation != "Add") return std::nullopt;
    for (size_t input = 0; input < 2 && node.has(input); ++input) {
      const Node* norm = wiring_.producer(node.inputs[input], "LayerNormalization", node.operation == "Mul" ? 1 : 2);
      const Value* operand = node.constant_floats(1 - input);
      if (norm == nullptr || operand == nullptr || operand->rank() > 1 || norm->integer("axis", -1) != -1) continue;
      Node whole = *norm;
      whole.inputs.push_back(node.inputs[1 - input]);
      whole.outputs = node.outputs;
      return whole;
    }
    return std::nullopt;
  }

  Wiring wiring_;
};

}  // namespace

void recognize_patterns(Graph& graph) {
  const Patterns patterns(graph);
  for (Node& node : graph.nodes) {
    if (std::optional<Node> replacement = patterns.rewritten(node)) node = std::move(*replacement);
  }
}

}  // namespace spate::hub::graph
