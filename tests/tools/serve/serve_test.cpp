// Each case runs one of the Python files beside it, which use real clients on a real server.

#include <gtest/gtest.h>

#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate {
namespace {

void run_python(const std::string& topic, std::string_view program, const std::string& variable = "") {
  constexpr int kSkipped = 77;
  const std::optional<std::string> python = environment("SPATE_ORACLE_PYTHON");
  if (!python) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with transformers";
  std::vector variables{"SPATE_HUB=" + test::program_path(program).string()};
  if (const auto data = test::shared_path("data")) variables.push_back("SPATE_SPEECH_DATA=" + data->string());
  if (!variable.empty()) variables.push_back(variable);
  const test::Finished done =
      test::run_process({*python, "-B", test::source_path("tests/tools/serve") / (topic + "_test.py")}, variables);
  if (done.status == kSkipped) GTEST_SKIP() << done.out;
  EXPECT_EQ(done.status, 0) << done.err;
}

TEST(Threads, TheHubUnderLoadHasNoRace) {
  if (!std::filesystem::exists(test::program_path("spate-hub-tsan")))
    GTEST_SKIP() << "this build has no ThreadSanitizer";
  run_python("load", "spate-hub-tsan",
             "TSAN_OPTIONS=suppressions=" + test::source_path("tests/tools/serve/drivers.tsan").string());
}

class Serve : public testing::TestWithParam<std::string> {};

TEST_P(Serve, Passes) { run_python(GetParam(), "spate-hub"); }

INSTANTIATE_TEST_SUITE_P(, Serve,
                         testing::Values("api", "real_model", "tools", "models", "memory", "faults", "access",
                                         "discovery", "page", "operation", "nginx", "load", "speech", "long_speech",
                                         "vision", "real_vision", "long_vision"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace spate
