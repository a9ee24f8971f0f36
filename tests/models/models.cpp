#include "models.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/kernels/package.hpp"
#include "spate/runtime/registry/steering.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {

std::filesystem::path model_folder(std::string_view name) {
  static const ScratchFolder folder;
  if (std::filesystem::is_empty(folder.path())) {
    const Finished made = run_process(
        {environment("SPATE_ORACLE_PYTHON").value(), "-B", source_path("tests/models/oracle.py"), folder.path()});
    if (made.status != 0) fail("{}", made.err);
  }
  return folder.path() / name;
}

void ModelTest::SetUp() {
  if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with transformers";
  BackendTest::SetUp();
}

const Registry& ModelTest::registry() {
  static const Registry* const made = [] {
    auto* filled = new Registry;
    filled->add(kernels::package());
    return filled;
  }();
  return *made;
}

Registry ModelTest::registry_for_gpus() {
  const auto choose = [](const Decision& decision) -> size_t {
    const auto found = std::ranges::find_if(
        decision.options, [](const std::string& id) { return id.contains("/packed/") || id.contains("/teams/"); });
    return found == decision.options.end() ? decision.own : found - decision.options.begin();
  };
  return registry().steered({.choose = choose, .admits = [](const KernelInfo&) { return true; }});
}

}  // namespace spate::test
