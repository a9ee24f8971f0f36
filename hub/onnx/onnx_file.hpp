#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "spate/hub/formats/tensors.hpp"

namespace spate::hub {

struct OnnxNode {
  std::string name;
  std::string operation;
  std::vector<std::string> inputs;  ///< One that is left out has no name.
  std::vector<std::string> outputs;
  /// The attributes that are an integer, or a list of them.
  std::map<std::string, std::vector<int64_t>, std::less<>> integers;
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

 private:
  std::shared_ptr<const void> storage_;
  std::vector<OnnxNode> nodes_;
};

}  // namespace spate::hub
