#pragma once

#include "spate/hub/graph/node.hpp"

namespace spate::hub::graph {

struct Input {
  std::string name;
  bool is_integer = false;
  std::optional<Shape> shape;  ///< As in OnnxPort.
  /// Its numbers decide shapes or indices, so they are part of a recording. That is so of all integers.
  bool steers = false;
};

/// An ONNX model, checked, with its constants folded and its nodes fused. It holds nothing on a device.
struct Graph {
  /// `more` are nodes to put after the file's. If there are any, their outputs are the graph's. Throws an Error that
  /// names the file and the fault; for operators that we lack, with the list of them.
  explicit Graph(const OnnxFile& file, std::span<const OnnxNode> more = {});

  std::string origin;
  int64_t opset = 0;
  std::vector<Input> inputs;
  std::vector<Node> nodes;  ///< Each comes after those that it reads.
  std::vector<Source> outputs;
};

}  // namespace spate::hub::graph
