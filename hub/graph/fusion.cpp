#include "spate/hub/graph/fusion.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "spate/hub/graph/operator.hpp"

namespace spate::hub::graph {
namespace {

void drop_unread_nodes(Graph& graph) {
  std::set<std::string> read;
  for (const Source& output : graph.outputs) read.insert(output.name);
  const auto is_read = [&](const std::string& name) { return !name.empty() && read.contains(name); };
  for (Node& node : graph.nodes | std::views::reverse) {
    if (std::ranges::none_of(node.outputs, is_read)) continue;
    for (const Source& input : node.inputs) read.insert(input.name);
  }
  std::erase_if(graph.nodes, [&](const Node& node) { return std::ranges::none_of(node.outputs, is_read); });
}

bool is_product(const Node& node) {
  return (node.operation == "Conv" || node.operation == "ConvTranspose" || node.operation == "MatMul" ||
          node.operation == "Gemm") &&
         node.outputs.size() == 1;
}

bool has_activation(const Node& product) { return product.formula.function != Function::Identity; }

/// A product whose constant weights and bias can take in a scale and a shift for each channel of its result.
class Affine {
 public:
  static std::optional<Affine> of(Node& product) {
    const Value* weights = product.constant_floats(1);
    if (weights == nullptr || has_activation(product) || product.has(kResidualInput)) return std::nullopt;
    const bool suits = product.operation == "MatMul"
                           ? weights->rank() == 2
                           : weights->rank() > 2 && product.operation != "Gemm" &&
                                 (product.operation == "Conv" || product.integer("group", 1) == 1);
    if (!suits || weights->count() > kMostFolded) return std::nullopt;
    Affine affine(product);
    const Value* bias = product.constant_floats(kBiasInput);
    if (product.has(kBiasInput) && (bias == nullptr || bias->shape != Shape{affine.channels_})) return std::nullopt;
    return affine;
  }

  /// A constant operand as [channels], if against the result it broadcasts along the channels alone.
  std::optional<Value> of_channels(const Value* operand) {
    const size_t rank = product_.operation == "MatMul" ? 1 : weights().rank();
    if (operand == nullptr || operand->rank() > rank) return std::nullopt;
    const size_t from_end = std::max<size_t>(rank, 2) - 1;
    const bool along_channels = operand->rank() >= from_end && operand->count() == channels_ &&
                                operand->shape[operand->rank() - from_end] == channels_;
    if (!along_channels && operand->count() != 1) return std::nullopt;
    return planner_.reshape(*operand, {operand->count()}).expanded({channels_});
  }

  void scale(const Value& by) {
    Shape across(weights().rank(), 1);
    across[axis_] = channels_;
    set(1, planner_.map(Function::Multiply, {weights(), planner_.reshape(by, across)}));
    set(kBiasInput, planner_.map(Function::Multiply, {bias(), by}));
  }

  void shift(Function function, const Value& by) { set(kBiasInput, planner_.map(function, {bias(), by})); }

  bool take_batch_normalization(const Node& norm) {
    if (product_.operation == "MatMul" || norm.integer("training_mode", 0) != 0) return false;
    for (size_t i = 1; i < 5; ++i) {
      if (norm.constant_floats(i) == nullptr || norm.constant_floats(i)->shape != Shape{channels_}) return false;
    }
    const Value variance =
        planner_.map(Function::Add, {*norm.constant_floats(4), Value::scalar(norm.number("epsilon", 1e-5F))});
    shift(Function::Subtract, *norm.constant_floats(3));
    scale(planner_.map(Function::Divide, {*norm.constant_floats(1), planner_.map(Function::SquareRoot, {variance})}));
    shift(Function::Add, *norm.constant_floats(2));
    return true;
  }

 private:
  explicit Affine(Node& product)
      : product_(product), axis_(product.operation == "Conv" ? 0 : 1), channels_(weights().shape[axis_]) {}

  const Value& weights() const { return *product_.constant_floats(1); }
  Value bias() const { return product_.has(kBiasInput) ? *product_.constant_floats(kBiasInput) : Value::scalar(0); }
  void set(size_t input, Value value) {
    value.storage->lasting = true;
    product_.inputs[input] = {.constant = std::move(value)};
  }

  Node& product_;
  size_t axis_;
  int64_t channels_;
  Planner planner_;  ///< It only folds.
};

/// Changes the product to do the work of the node too, which reads it as that input. Gives whether it can.
bool absorb(Node& product, const Node& node, size_t input) {
  product.inputs.resize(kResidualInput + 1);
  if (const std::optional<Formula> activation = activation_of(node)) {
    if (input != 0 || has_activation(product)) return false;
    product.formula = *activation;
    product.residual_first = product.has(kResidualInput);
    return true;
  }
  std::optional<Affine> affine = Affine::of(product);
  if (node.operation == "BatchNormalization") return input == 0 && affine && affine->take_batch_normalization(node);
  const bool adds = node.operation == "Add";
  if ((!adds && node.operation != "Mul") || !node.has(1 - input)) return false;
  if (const auto operand = affine ? affine->of_channels(node.constant_floats(1 - input)) : std::nullopt) {
    adds ? affine->shift(Function::Add, *operand) : affine->scale(*operand);
    return true;
  }
  if (!adds || product.has(kResidualInput)) return false;
  product.inputs[kResidualInput] = node.inputs[1 - input];
  return true;
}

}  // namespace

Wiring::Wiring(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    producers_[node.outputs.front()] = &node;
    for (const Source& input : node.inputs) ++readers_[input.name];
  }
  for (const Source& output : graph.outputs) ++readers_[output.name];
}

const Node* Wiring::producer(const Source& source) const {
  const auto found = producers_.find(source.name);
  return found == producers_.end() ? nullptr : found->second;
}

const Node* Wiring::producer(const Source& source, std::string_view operation, size_t inputs) const {
  const Node* node = producer(source);
  const bool matches = node != nullptr && node->operation == operation && node->inputs.size() == inputs &&
                       std::ranges::none_of(node->inputs, &Source::is_absent);
  return matches ? node : nullptr;
}

bool Wiring::has_one_reader(const Source& source) const { return readers_.at(source.name) == 1; }

void absorb_into_products(Graph& graph) {
  const Wiring wiring(graph);
  for (Node& node : graph.nodes) {
    for (size_t input = 0; input < std::min<size_t>(node.inputs.size(), 2) && node.outputs.size() == 1; ++input) {
      const Node* before = wiring.producer(node.inputs[input]);
      if (before == nullptr || !is_product(*before) || !wiring.has_one_reader(node.inputs[input])) continue;
      // It takes the later node's place, where its residual is sure to be ready.
      Node product = *before;
      if (!absorb(product, node, input)) continue;
      product.outputs = node.outputs;
      node = std::move(product);
      break;
    }
  }
}

void join_multiply_adds(Graph& graph) {
  const Wiring wiring(graph);
  for (Node& node : graph.nodes) {
    for (size_t input = 0; input < 2 && node.operation == "Add" && node.has(0) && node.has(1); ++input) {
      const Node* product = wiring.producer(node.inputs[input], "Mul", 2);
      if (product == nullptr || !wiring.has_one_reader(node.inputs[input])) continue;
      node = {.operation = std::string(kFormula),
              .inputs = {product->inputs[0], product->inputs[1], node.inputs[1 - input]},
              .outputs = node.outputs,
              .formula = {Function::MultiplyAdd}};
    }
  }
}

void fuse(Graph& graph) {
  drop_unread_nodes(graph);
  for (const auto pass : {recognize_patterns, absorb_into_products, join_multiply_adds}) {
    pass(graph);
    drop_unread_nodes(graph);
  }
}

}  // namespace spate::hub::graph
