#pragma once

#include <map>
#include <string>
#include <vector>

#include "spate/compiler/frontends/cuda/compile.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {

/// Runs the kernels of the sources beside it.
class CudaSourceTest : public BackendTest {
 public:
  static const std::vector<Kernel>& kernels(const std::filesystem::path& file) {
    static std::map<std::filesystem::path, std::vector<Kernel>> compiled;
    if (!compiled.contains(file)) compiled[file] = compile_file(source_path("tests/conformance/cuda") / file);
    return compiled[file];
  }
  static Kernel kernel(const std::filesystem::path& file, std::string_view name) {
    return find_kernel(kernels(file), name);
  }

 protected:
  void SetUp() override {
    if (!cuda_frontend::is_available()) GTEST_SKIP() << "spate-cuda, which holds Clang, isn't here";
    BackendTest::SetUp();
  }
};

}  // namespace spate::test
