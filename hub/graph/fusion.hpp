#pragma once

#include "spate/hub/graph/graph.hpp"

namespace spate::hub::graph {

/// The passes below, with the nodes that nothing reads dropped after each.
void fuse(Graph& graph);

/// Makes one node of a GELU, a SiLU, a hard swish or a layer norm that an exporter has spelled out.
void recognize_patterns(Graph& graph);
/// A convolution or a product takes in the scales, biases and batch norms, the activation and the residual that follow.
void absorb_into_products(Graph& graph);
/// a * b + c becomes one node.
void join_multiply_adds(Graph& graph);

/// Who gives each tensor of a graph, and how many read it. Nodes may be changed in place while it lives.
class Wiring {
 public:
  explicit Wiring(const Graph& graph);

  /// Null for a constant, an input of the graph, and any output of a node but its first.
  const Node* producer(const Source& source) const;
  /// The same, if it has that operation and all of that many inputs.
  const Node* producer(const Source& source, std::string_view operation, size_t inputs) const;
  bool has_one_reader(const Source& source) const;

 private:
  std::map<std::string, const Node*> producers_;
  std::map<std::string, size_t> readers_;
};

}  // namespace spate::hub::graph
