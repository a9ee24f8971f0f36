#pragma once

#include "../formats/oracle.hpp"
#include "spate/hub/graph/executor.hpp"
#include "spate/kernels/package.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/harness/quick_compiles.hpp"

namespace spate::test {

/// What cases.py has written, for "nodes", "graphs" or "random".
inline std::filesystem::path folder_of_cases(const std::string& kind) {
  static std::map<std::string, ScratchFolder> folders;
  const auto [entry, is_new] = folders.try_emplace(kind);
  if (is_new) run_oracle("tests/hub/graph/cases.py", {kind, entry->second.path()});
  return entry->second.path();
}

inline std::shared_ptr<const hub::graph::Graph> graph_in(const std::filesystem::path& file) {
  return std::make_shared<hub::graph::Graph>(hub::OnnxFile(file));
}

/// The case's "input"s or "output"s.
inline std::vector<hub::graph::Array> arrays_of(std::filesystem::path model, const std::string& side) {
  const hub::OnnxFile data(model.replace_extension(".data"));
  std::vector<hub::graph::Array> arrays;
  while (const hub::Tensor* tensor = data.find(side + "_" + std::to_string(arrays.size()))) {
    hub::graph::Array& array = arrays.emplace_back(hub::graph::Shape(tensor->shape.begin(), tensor->shape.end()));
    const auto as = [&]<typename Number>(Number) {
      std::vector<Number> numbers(tensor->bytes.size() / sizeof(Number));
      std::ranges::copy(tensor->bytes, std::as_writable_bytes(std::span(numbers)).begin());
      return numbers;
    };
    if (tensor->scalar == Scalar::F32) array.floats = as(0.0F);
    if (tensor->scalar == Scalar::I64) array.integers = as(int64_t{});
    if (tensor->scalar == Scalar::I32) array.integers.assign_range(as(int32_t{}));
    for (const Half half : tensor->scalar == Scalar::F16 ? as(Half{}) : std::vector<Half>())
      array.floats.push_back(half.value());
  }
  return arrays;
}

class GraphTest : public BackendTest {
 protected:
  void SetUp() override {
    if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with onnx";
    BackendTest::SetUp();
  }

  static const Registry& registry() {
    static const Registry* const made = [] {
      auto* filled = new Registry;
      filled->add(kernels::package());
      return filled;
    }();
    return *made;
  }
};

}  // namespace spate::test
