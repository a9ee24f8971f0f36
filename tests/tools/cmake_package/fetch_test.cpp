#include <thread>

#include <gmock/gmock.h>

#include "package.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::test {
namespace {

namespace fs = std::filesystem;

/// A repository whose branch `main` has the checkout as it is now, committed or not.
std::string repository_of_checkout(const ScratchFolder& folder) {
  const fs::path repository = folder.path() / "spate.git";
  output_of({"git", "init", "--quiet", "--bare", "--initial-branch=main", repository});
  for (const Command& step : {Command{"add", "--all"}, Command{"commit", "--quiet", "--message=Snapshot"}}) {
    Command git{"git",           "-C", source_path(""),  "--git-dir", repository,
                "--work-tree=.", "-c", "user.name=Test", "-c",        "user.email=test@example.com"};
    git.append_range(step);
    output_of(git, {"GIT_CONFIG_GLOBAL=/dev/null"});
  }
  return "file://" + repository.string();
}

TEST(Fetched, BuildsTheExampleAndNothingMore) {
  if (run_process({"git", "--version"}).status != 0) GTEST_SKIP() << "this machine lacks git";
  const ScratchFolder folder;
  const fs::path source = copy_example(source_path(""), folder);
  const fs::path build = source / "build";
  Command configure{this_build().cmake,
                    "-S",
                    source,
                    "-B",
                    build,
                    "-G",
                    this_build().generator,
                    "-DCMAKE_MAKE_PROGRAM=" + this_build().make.string(),
                    "-DCMAKE_CXX_COMPILER=" + this_build().compiler.string(),
                    "-DCMAKE_CXX_FLAGS=" + this_build().flags,
                    "-DSPATE_WARNINGS_AS_ERRORS=ON",
                    "-DSPATE_GIT_URL=" + repository_of_checkout(folder)};
  configure.append_range(this_build().type_options);
  // So that the cache gives what this build has just compiled.
  if (environment("CMAKE_CXX_COMPILER_LAUNCHER") == "ccache") {
    configure.push_back("-DCMAKE_CXX_COMPILER_LAUNCHER=" +
                        source_path("tests/tools/cmake_package/ccache_as_checkout").string());
  }
  output_of(configure);
  const std::string log = output_of(
      {this_build().cmake, "--build", build, "--parallel", std::to_string(std::thread::hardware_concurrency())});

  EXPECT_EQ(output_of(alone({build / "embedding"})), kExampleOutput);
  EXPECT_THAT(log, testing::HasSubstr("libspate_runtime_registry.a"));
  for (const char* part : {"/hub/", "/kernels/", "/tests/", "/tools/bench/", "/runtime/vulkan/", "spate-cuda"}) {
    EXPECT_THAT(log, testing::Not(testing::HasSubstr(part)));
  }
  output_of({this_build().cmake, "--install", build, "--prefix", folder.path() / "prefix"});
  EXPECT_FALSE(fs::exists(folder.path() / "prefix"));
}

}  // namespace
}  // namespace spate::test
