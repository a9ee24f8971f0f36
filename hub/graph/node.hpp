#pragma once

#include <string>

#include "spate/hub/graph/folding.hpp"
#include "spate/hub/onnx/onnx_file.hpp"

namespace spate::hub::graph {

/// What a node reads: a constant, or by name an input of the graph or a result of an earlier node.
struct Source {
  bool is_absent() const { return name.empty() && !constant; }

  std::string name;
  std::optional<Value> constant;
};

/// The operations that fusion makes, besides ONNX's own.
inline constexpr std::string_view kFormula = "(formula)";
/// Among the inputs of a Conv, ConvTranspose, MatMul or Gemm.
inline constexpr size_t kBiasInput = 2;
inline constexpr size_t kResidualInput = 3;

struct Node {
  bool has(size_t input) const { return input < inputs.size() && !inputs[input].is_absent(); }
  /// Null unless that input is a constant of floats.
  const Value* constant_floats(size_t input) const;
  /// Such as "the Conv that gives 'y'".
  std::string subject() const;

  // An attribute, or `otherwise`.
  std::optional<Shape> list(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t otherwise) const;
  float number(std::string_view name, float otherwise) const;
  std::string text(std::string_view name, std::string_view otherwise) const;

  std::string operation;
  std::vector<Source> inputs;
  std::vector<std::string> outputs;  ///< One that is left out has no name.
  ByName<std::vector<int64_t>> integers;
  ByName<std::vector<float>> floats;
  ByName<std::string> texts;
  /// What a kFormula computes, or the activation that a product has taken in.
  Formula formula;
  bool residual_first = false;
};

}  // namespace spate::hub::graph
