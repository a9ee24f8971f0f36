// Each case runs one of the Python files beside it, which compare the real program with rapidocr.

#include <gtest/gtest.h>

#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate {
namespace {

class Ocr : public testing::TestWithParam<std::string> {};

TEST_P(Ocr, Passes) {
  constexpr int kSkipped = 77;
  const std::optional<std::string> python = environment("SPATE_ORACLE_PYTHON");
  if (!python) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with rapidocr";
  if (GetParam() == "long" && !environment("SPATE_LONG_TESTS")) GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
  // They start hubs as the server's tests do.
  const std::string modules =
      test::source_path("tests/tools/serve").string() + ":" + environment("PYTHONPATH").value_or("");
  const test::Finished done =
      test::run_process({*python, "-B", test::source_path("tests/tools/ocr") / (GetParam() + "_test.py")},
                        {"SPATE_HUB=" + test::program_path("spate-hub").string(), "PYTHONPATH=" + modules});
  if (done.status == kSkipped) GTEST_SKIP() << done.out;
  EXPECT_EQ(done.status, 0) << done.err;
}

INSTANTIATE_TEST_SUITE_P(, Ocr, testing::Values("command", "served", "long"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace spate
