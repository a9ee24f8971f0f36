#include <cstring>

#include <gmock/gmock.h>

#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {
namespace {

/// Runs one class of the Python tests in this folder.
class IndependentClient : public testing::TestWithParam<const char*> {};

TEST_P(IndependentClient, Passes) {
  const std::string python = environment("SPATE_EDITOR_PYTHON").value_or(cache_folder() / "editor-clients/bin/python");
  static const bool kIsThere = run_process({python, "-c", "import babi, pygls"}).status == 0;
  if (!kIsThere) GTEST_SKIP() << "SPATE_EDITOR_PYTHON names no Python with pygls and babi";
  const ScratchFolder cache;
  const Finished finished =
      run_process({python, "-B", "-m", "unittest", GetParam()},
                  {"-C", source_path("tests/tools/editors"), "SPATE_PROGRAM=" + program_path("spate").string(),
                   "SPATE_CACHE_DIR=" + cache.path().string()});
  EXPECT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(finished.err, testing::ContainsRegex("Ran [1-9]"));
}

INSTANTIATE_TEST_SUITE_P(Editors, IndependentClient,
                         testing::Values("server.Diagnostics", "server.Hover", "server.Definition", "server.Completion",
                                         "server.Formatting", "grammar.Grammar"),
                         [](const auto& given) { return std::string(std::strchr(given.param, '.') + 1); });

}  // namespace
}  // namespace spate::test
