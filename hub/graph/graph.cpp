#include "spate/hub/graph/graph.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/hub/graph/fusion.hpp"
#include "spate/hub/graph/operator.hpp"

namespace spate::hub::graph {
namespace {

/// Before it, the arithmetic operators broadcast by other rules.
constexpr int64_t kFirstOpset = 7;

template <typename Stored>
std::vector<Stored> stored_numbers(const Tensor& tensor) {
  std::vector<Stored> numbers(tensor.bytes.size() / sizeof(Stored));
  std::ranges::copy(tensor.bytes, std::as_writable_bytes(std::span(numbers)).begin());
  return numbers;
}

Value constant_of(const Tensor& tensor) {
  const Shape shape(tensor.shape.begin(), tensor.shape.end());
  switch (tensor.scalar) {
    case Scalar::F32: return Value::of(shape, stored_numbers<float>(tensor));
    case Scalar::I64: return Value::of(shape, stored_numbers<int64_t>(tensor));
    case Scalar::I32: return Value::of(shape, stored_numbers<int32_t>(tensor) | std::ranges::to<Shape>());
    case Scalar::F16:
      return Value::of(
          shape, stored_numbers<Half>(tensor) | std::views::transform(&Half::value) | std::ranges::to<std::vector>());
    default: fail("tensor {} has the type {}, which isn't supported", excerpt(tensor.name), name_of(tensor.scalar));
  }
}

/// That of a Constant or a ConstantOfShape.
std::optional<Value> value_attribute(const OnnxNode& node) {
  if (node.tensors.contains("value")) return constant_of(node.tensors.at("value"));
  if (node.floats.contains("value_float")) return Value::of({}, node.floats.at("value_float"));
  if (node.integers.contains("value_int")) return Value::of({}, node.integers.at("value_int"));
  const auto as_list = [](const auto& numbers) { return Value::of({std::ssize(numbers)}, numbers); };
  if (node.floats.contains("value_floats")) return as_list(node.floats.at("value_floats"));
  if (node.integers.contains("value_ints")) return as_list(node.integers.at("value_ints"));
  return std::nullopt;
}

Source lasting_source(Value value) {
  value.storage->lasting = true;
  return {.constant = std::move(value)};
}

/// Takes in a file's nodes in their order. One whose results are known becomes constants.
class GraphReader {
 public:
  GraphReader(const OnnxFile& file, Graph& graph) : file_(file), graph_(graph) {
    for (std::string& name : file.names()) initializers_.insert(std::move(name));
  }

  void add_input(const OnnxPort& port) {
    if (initializers_.contains(port.name)) return;
    const bool is_integer = port.type == "INT32" || port.type == "INT64";
    if (!is_integer && port.type != "FLOAT" && port.type != "FLOAT16")
      fail("the input {} has the type {}, which isn't supported", excerpt(port.name), port.type);
    define(port.name, {port.name});
    graph_.inputs.emplace_back(port.name, is_integer, port.shape, is_integer);
  }

  void add_node(const OnnxNode& stored) {
    Node node = checked_node(stored);
    if (node.operation == "Identity" && node.has(0) && node.outputs.size() == 1) {
      define(node.outputs.front(), node.inputs.front());
    } else if (const std::optional<Values> results = folded(node)) {
      for (size_t i = 0; i < results->size(); ++i) define(node.outputs[i], lasting_source((*results)[i]));
    } else {
      for (const std::string& output : node.outputs) define(output, {output});
      graph_.nodes.push_back(std::move(node));
    }
  }

  Source source_of(const std::string& name) {
    if (const auto found = sources_.find(name); found != sources_.end()) return found->second;
    if (!initializers_.contains(name)) fail("{} is read, but nothing before gives it", excerpt(name));
    return sources_[name] = lasting_source(constant_of(file_.at(name)));
  }

 private:
  void define(const std::string& name, Source source) {
    if (name.empty()) return;
    if (initializers_.contains(name) || !sources_.emplace(name, std::move(source)).second)
      fail("two tensors are named {}", excerpt(name));
  }

  Node checked_node(const OnnxNode& stored) {
    if (stored.outputs.empty() || stored.outputs.front().empty()) fail("a {} has no output", stored.operation);
    Node node{stored.operation, {}, stored.outputs, stored.integers, stored.floats, stored.texts};
    if (const size_t most = find_operator(node.operation)->most_inputs; stored.inputs.size() > most)
      fail("{} has {} inputs, and may have {}", node.subject(), stored.inputs.size(), most);
    for (const auto& [name, type] : stored.unsupported)
      fail("{}: its attribute {} has the type {}, which isn't supported", node.subject(), excerpt(name), type);
    for (const std::string& name : stored.inputs) node.inputs.push_back(name.empty() ? Source() : source_of(name));
    if (!node.operation.starts_with("Constant")) return node;
    if (std::optional<Value> value = value_attribute(stored)) node.inputs.push_back(lasting_source(std::move(*value)));
    return node;
  }

  std::optional<Values> folded(const Node& node) const {
    Planner planner;
    Prepared prepared;
    Call call{planner, node, graph_.opset, {}, prepared};
    for (const Source& source : node.inputs) {
      if (!source.name.empty()) return std::nullopt;
      call.inputs.push_back(source.constant);
    }
    Values results = lower(call);
    if (!std::ranges::all_of(results, &Value::is_known)) return std::nullopt;
    return results;
  }

  const OnnxFile& file_;
  Graph& graph_;
  std::set<std::string> initializers_;
  std::map<std::string, Source> sources_;
};

void refuse_lacking_operators(std::span<const OnnxNode> nodes) {
  std::set<std::string> lacking;
  for (const OnnxNode& node : nodes) {
    if (find_operator(node.operation) != nullptr && node.operation != kFormula) continue;
    const std::string quoted = fmt::format("{:?}", node.operation.substr(0, 80));
    lacking.insert(quoted.substr(1, quoted.size() - 2));
  }
  if (!lacking.empty()) fail("it needs operators that Spate lacks: {}", fmt::join(lacking, ", "));
}

void mark_steering_inputs(Graph& graph) {
  std::set<std::string> steering;
  for (const Node& node : graph.nodes | std::views::reverse) {
    const bool feeds = node.operation != "Shape" && node.operation != "Size" &&
                       std::ranges::any_of(node.outputs, [&](const auto& name) { return steering.contains(name); });
    for (size_t i = feeds ? 0 : find_operator(node.operation)->first_steering; i < node.inputs.size(); ++i) {
      if (!node.inputs[i].name.empty()) steering.insert(node.inputs[i].name);
    }
  }
  for (Input& input : graph.inputs) input.steers |= steering.contains(input.name);
}

}  // namespace

Graph::Graph(const OnnxFile& file, std::span<const OnnxNode> more) : origin(file.origin()), opset(file.opset()) {
  try {
    refuse_lacking_operators(file.nodes());
    refuse_lacking_operators(more);
    if (opset < kFirstOpset) fail("its opset is {}, and those before {} aren't supported", opset, kFirstOpset);
    GraphReader reader(file, *this);
    for (const OnnxPort& port : file.inputs()) reader.add_input(port);
    for (const OnnxNode& node : file.nodes()) reader.add_node(node);
    for (const OnnxNode& node : more) {
      reader.add_node(node);
      for (const std::string& name : node.outputs) outputs.push_back(reader.source_of(name));
    }
    if (more.empty()) {
      for (const OnnxPort& port : file.outputs()) outputs.push_back(reader.source_of(port.name));
    }
    if (outputs.empty()) fail("it has no outputs");
    fuse(*this);
    mark_steering_inputs(*this);
  } catch (const Error& error) {
    fail("{} can't be run: {}", origin, error.what());
  }
}

}  // namespace spate::hub::graph
