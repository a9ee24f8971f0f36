#include <regex>
#include <set>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "package.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

std::set<std::string> files_under(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) names.insert(entry.path().lexically_relative(folder));
  }
  return names;
}

std::set<std::string> captures(const std::string& text, const std::string& pattern) {
  const std::regex regex(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), regex, 1), std::sregex_token_iterator()};
}

/// Runs it with no variable, and again to hear from the system's loader: each library must be the package's or the
/// system's, and `needed` must be the package's.
void expect_alone(const Command& command, std::string_view output, std::initializer_list<const char*> needed = {}) {
  EXPECT_EQ(output_of(alone(command)), output);
  const std::string log = run_process(alone(command, {"LD_DEBUG=files"})).err;
  std::string carried;
  for (const std::string& library : captures(log, "calling init: ([^\n]+)")) {
    const std::string path = fs::canonical(library);
    if (path.starts_with(fs::canonical(installed()).string())) {
      carried += path + "\n";
    } else {
      EXPECT_THAT(path, testing::ContainsRegex("^(/usr)?/lib")) << command[0];
    }
  }
  for (const char* name : needed) EXPECT_THAT(carried, HasSubstr(name));
}

Command run_example_kernel(const fs::path& prefix, const char* backend) {
  return {prefix / "bin/spate",
          "run",
          prefix / "share/spate/examples/embedding/scale.splash",
          "scale",
          "--backend",
          backend,
          "x=[1,2]",
          "y=zeros:2",
          "n=2",
          "gain=3",
          "--print",
          "y"};
}

fs::path build_example(const ScratchFolder& folder, const fs::path& compiler) {
  const fs::path source = copy_example(installed() / "share/spate", folder);
  const std::vector<std::string> variables = user_variables(folder.path(), compiler);
  output_of(alone({"cmake", "-S", source, "-B", source / "build",
                   "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror " + this_build().flags},
                  variables));
  output_of(alone({"cmake", "--build", source / "build"}, variables));
  return source / "build/embedding";
}

TEST(Installed, RunsSplashOnEachBackEnd) {
  expect_alone(run_example_kernel(installed(), "cpu"), "y: 3 6\n");
  expect_alone(run_example_kernel(installed(), "vulkan"), "y: 3 6\n", {"libvulkan.so"});
  expect_alone(run_example_kernel(installed(), "webgpu"), "y: 3 6\n", {"libwgpu_native.so"});
}

TEST(Installed, CompilesSlangWithItsModules) {
  expect_alone({installed() / "bin/spate", "run", installed() / "share/spate/examples/embedding/clip.slang", "clip",
                "samples=[-5,1]", "n=2", "limit=2", "--print", "samples"},
               "samples: -2 1\n", {"libslang-compiler"});
  EXPECT_THAT(files_under(installed() / "share/spate/slang"),
              testing::IsSupersetOf({"attributes.slang", "storage.slang"}));
}

TEST(Installed, CompilesCuda) {
  const fs::path helper = "libexec/spate/spate-cuda";
  if (!fs::exists(this_build().folder / helper)) GTEST_SKIP() << "this build has no Clang";
  EXPECT_TRUE(fs::exists(installed() / helper));
  const ScratchFolder folder;
  const fs::path source =
      folder.write("root.cu", "__global__ void root(float* x) { x[threadIdx.x] = sqrtf(x[threadIdx.x]); }");
  expect_alone({installed() / "bin/spate", "run", source, "root", "--workgroup-size", "2", "--backend", "cpu",
                "x=[4,9]", "--print", "x"},
               "x: 2 3\n");
}

TEST(Installed, HasTheHub) {
  if (!fs::exists(program_path("spate-hub"))) GTEST_SKIP() << "this build has no hub";
  expect_alone({installed() / "bin/spate-hub", "--version"}, output_of({program_path("spate-hub"), "--version"}));
}

TEST(Installed, PointsNowhereOutsideItself) {
  for (const std::string& name : files_under(installed())) {
    const fs::path path = installed() / name;
    EXPECT_THAT(fs::canonical(path), testing::StartsWith(fs::canonical(installed())));
    if (path.extension() != ".cmake" && path.extension() != ".json") continue;
    for (const fs::path& outside : {source_path(""), this_build().folder, cache_folder(), installed().parent_path()}) {
      EXPECT_THAT(read_file(path), Not(HasSubstr(outside.string()))) << name;
    }
  }
  // Whatever else were there would hide a library of the programs that link Spate.
  for (const fs::directory_entry& entry : fs::directory_iterator(installed() / "lib/spate")) {
    if (!entry.is_directory()) {
      EXPECT_THAT(entry.path().filename(), testing::ContainsRegex("^lib(fmt|SPIRV-Tools)"));
    }
  }
}

TEST(Installed, HasTheLicenceOfEachLibraryThatItCarries) {
  if (this_build().licences.empty()) GTEST_SKIP() << "this build has no SPATE_LICENCES_DIR";
  std::set<std::string> covered;
  for (const fs::directory_entry& entry : fs::directory_iterator(installed() / "share/spate/licences")) {
    EXPECT_GT(files_under(entry).size(), 1U) << entry.path() << " has no text";
    covered.merge(captures(read_file(entry.path() / "ABOUT"), "([^\n]+)"));
  }
  for (const fs::path name : files_under(installed() / "lib/spate")) {
    if (name.filename().string().starts_with("lib")) {
      EXPECT_TRUE(covered.contains(name.filename())) << name;
    }
  }
  for (const char* name : {"nlohmann_json", "cli11", "vulkan-memory-allocator"})
    EXPECT_TRUE(fs::exists(installed() / "share/spate/licences" / name)) << name;
  EXPECT_FALSE(fs::exists(installed() / "share/spate/licences/ccache"));
}

TEST(Installed, HasThePublicHeadersAndWhatTheyInclude) {
  const fs::path include = installed() / "include";
  std::string source;
  for (const std::string& header : captures(read_file(source_path("docs/embedding.md")), "`(spate/[a-z_/]+\\.hpp)`")) {
    if (!header.starts_with("spate/kernels/")) source += fmt::format("#include <{}>\n", header);
  }
  const std::set<std::string> present = files_under(include);
  for (const std::string& header : present) {
    if (header.starts_with("spate/kernels/")) source += fmt::format("#include <{}>\n", header);
  }

  const ScratchFolder folder;
  for (const char* name : {"vulkan", "vk_video"})
    fs::create_symlink(this_build().vulkan_headers / name, folder.path() / name);
  output_of({this_build().compiler, "-std=c++23", "-fsyntax-only", "-MMD", "-MF", folder.path() / "all.d", "-I",
             include, "-isystem", folder.path(), folder.write("all.cpp", source)});
  EXPECT_EQ(captures(read_file(folder.path() / "all.d"), "include/(spate/[^ \n]+)"), present);
}

TEST(Installed, BuildsTheExample) {
  const ScratchFolder folder;
  const fs::path program = build_example(folder, this_build().compiler);
  for (const char* backend : {"vulkan", "webgpu", "cpu"})
    EXPECT_EQ(output_of(alone({program, backend})), kExampleOutput);
}

// The pinned compiler puts its own folder on a program's run path, where there are drivers too.
TEST(Installed, IsAllThatTheSystemsCompilerNeeds) {
  const fs::path compiler = "/usr/bin/c++";
  if (!fs::exists(compiler)) GTEST_SKIP() << "this machine has no compiler of its own";
  if (!this_build().flags.empty()) GTEST_SKIP() << "another compiler can't link a build with flags of its own";
  const ScratchFolder folder;
  const fs::path program = build_example(folder, compiler);
  expect_alone({program, "vulkan"}, kExampleOutput);
  expect_alone({program, "webgpu"}, kExampleOutput, {"libwgpu_native.so"});
}

TEST(Installed, IsWhatCPackPacks) {
  const ScratchFolder folder;
  output_of({this_build().cpack, "--config", this_build().folder / "CPackConfig.cmake", "-B", folder.path(), "-D",
             "CPACK_PACKAGE_FILE_NAME=packed"});
  output_of({"env", "-C", folder.path(), this_build().cmake, "-E", "tar", "xf", "packed.tar.zst"});
  fs::remove_all(folder.path() / "_CPack_Packages");
  EXPECT_EQ(files_under(folder.path() / "packed"), files_under(installed()));
  EXPECT_EQ(output_of(alone(run_example_kernel(folder.path() / "packed", "vulkan"))), "y: 3 6\n");
}

}  // namespace
}  // namespace spate::test
