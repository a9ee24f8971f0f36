#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spate/hub/formats/tensors.hpp"

namespace spate::hub {

template <typename T>
using ByName = std::map<std::string, T, std::less<>>;

struct OnnxNode {
  std::string name;
  std::string operation;            ///< One from outside ONNX's own set has its domain and a dot in front.
  std::vector<std::string> inputs;  ///< One that is left out has no name.
  std::vector<std::string> outputs;
  // The attributes, by their type. A single number is a list of one.
  ByName<std::vector<int64_t>> integers;
  ByName<std::vector<float>> floats;
  ByName<std::string> texts;
  ByName<Tensor> tensors;  ///< Those of a supported dtype.
  /// The other attributes, each with its type.
  ByName<std::string> unsupported;
};

/// An input or an output of the graph.
struct OnnxPort {
  std::string name;
  std::string type;  ///< As ONNX spells it, such as FLOAT.
  /// None when the file doesn't say. A size that is left open is -1.
  std::optional<std::vector<int64_t>> shape;
};

/// The graph of an ONNX model. Its initialisers are the tensors, which it holds in the host's memory.
class OnnxFile : public Tensors {
 public:
  /// Throws an Error that names the file and the fault.
  explicit OnnxFile(const std::filesystem::path& path);

  /// In the file's order.
  const std::vector<OnnxNode>& nodes() const { return nodes_; }
  /// Null when no node has that name.
  const OnnxNode* find_node(std::string_view name) const;
  const std::vector<OnnxPort>& inputs() const { return inputs_; }
  const std::vector<OnnxPort>& outputs() const { return outputs_; }
  /// The version of ONNX's own operators; 0 when the file names none.
  int64_t opset() const { return opset_; }
  const ByName<std::string>& metadata() const { return metadata_; }

 private:
  std::shared_ptr<const void> storage_;
  std::vector<OnnxNode> nodes_;
  std::vector<OnnxPort> inputs_;
  std::vector<OnnxPort> outputs_;
  int64_t opset_ = 0;
  ByName<std::string> metadata_;
};

/// The name of an element type, from its number in a file.
std::string onnx_type_name(int64_t type);

}  // namespace spate::hub
