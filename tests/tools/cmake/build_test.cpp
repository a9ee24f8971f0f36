#include <ranges>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "spate/compiler/base/file.hpp"
#include "spate/compiler/codegen/bindings.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::HasSubstr;
using testing::Not;

class Build : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* needed : {CMAKE_PROGRAM, CXX_PROGRAM, SETTINGS_FILE}) {
      if (!fs::exists(needed)) GTEST_SKIP() << "this machine lacks " << needed;
    }
  }

  static std::string succeed(const std::vector<std::string>& command) {
    const Finished finished = run_process(command);
    EXPECT_EQ(finished.status, 0) << finished.out << finished.err.substr(0, 4000);
    return finished.out;
  }

  ScratchFolder folder_;
};

constexpr std::string_view kProject = R"(cmake_minimum_required(VERSION 3.28)
project(Small CXX)
include("${SETTINGS}")
add_library(ops STATIC)
spate_add_kernels(ops SOURCES sources INCLUDE_DIRECTORIES "my includes" DEFINES EXTRA=1)
add_executable(app main.cpp)
target_link_libraries(app ops)
)";

constexpr std::string_view kMain = R"(#include <cstdio>
#include "ops_kernels.hpp"
int main() {
  static_assert(sizeof(ops_kernels::general::fill_arguments) > 0);
  for (const auto& kernel : ops_kernels::package().kernels) std::printf("%u ", kernel.info.workgroup_size[0]);
}
)";

TEST_F(Build, AProjectFollowsItsKernels) {
  const fs::path root = folder_.path() / "a projëct";
  const auto write = [&](const std::string& name, std::string_view text) { folder_.write("a projëct/" + name, text); };
  const auto kernel = [](std::string_view variant) {
    return fmt::format(R"(import "größe 1.splash"
      {{ fill: {{ variant: "{}" workgroup_size: SIZE + EXTRA y: shader.buffer_rw(f32) main: fn() {{ self.y[0] = 1.0 }} }} }})",
                       variant);
  };
  write("CMakeLists.txt", kProject);
  write("main.cpp", kMain);
  write("sources/a.splash", kernel("a"));
  write("my includes/größe 1.splash", "let SIZE = 7");
  succeed({CMAKE_PROGRAM, "-S", root, "-B", root / "build", "-G", CMAKE_GENERATOR,
           "-DCMAKE_MAKE_PROGRAM="s + MAKE_PROGRAM, "-DCMAKE_CXX_COMPILER="s + CXX_PROGRAM,
           "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF", "-DSETTINGS="s + SETTINGS_FILE,
           "-DSPATE_PROGRAM=" + program_path("spate").string()});
  const std::vector<std::string> build{CMAKE_PROGRAM, "--build", root / "build"};
  const fs::path generated = root / "build/ops.kernels";

  succeed(build);
  EXPECT_EQ(succeed({root / "build/app"}), "8 ");
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(generated)), 3);
  EXPECT_THAT(read_file(generated / "ops_kernels.cpp"), Not(HasSubstr(folder_.path().filename().string())));
  EXPECT_THAT(succeed(build), Not(HasSubstr("Compiling the kernels")));

  write("my includes/größe 1.splash", "let SIZE = 15");
  EXPECT_THAT(succeed(build), Not(HasSubstr("main.cpp")));
  EXPECT_EQ(succeed({root / "build/app"}), "16 ");
  EXPECT_THAT(succeed(build), Not(HasSubstr("Compiling the kernels")));

  write("sources/b.splash", "{ b: { main: fn() { let a = nothing } } }");
  for (int attempt = 0; attempt < 2; ++attempt) {
    const Finished failed = run_process(build);
    EXPECT_NE(failed.status, 0);
    EXPECT_THAT(failed.out + failed.err, HasSubstr("b.splash:1:29: error:"));
  }
}

TEST_F(Build, AnyNameGivesValidCpp) {
  const std::vector<std::string> compiler{CXX_PROGRAM, "-std=gnu++23", "@"s + INCLUDE_FLAGS_FILE,
                                          "-Wall",     "-Wextra",      "-Werror"};
  const auto compile = [&](std::vector<std::string> options) {
    options.insert(options.begin(), compiler.begin(), compiler.end());
    return succeed(options);
  };
  const std::vector<std::string> awkward{"class",       "int",    "and",  "requires",  "std",     "spate",
                                         "package",     "launch", "main", "a.b",       "a-b",     "a_b",
                                         "_",           "__x",    "3d",   "arguments", "by_name", "f",
                                         "f_arguments", "Buffer", "EOF",  "EINVAL",    "import",  "defined"};
  Package package;
  for (const std::string& name : awkward) {
    package.kernels.push_back({.info = {.attributes = {.kernel_name = name, .domain = name, .dtype = "f32"}}});
    package.kernels.push_back({.info = {.attributes = {.kernel_name = name, .dtype = "f32"}}});
  }
  std::vector<Parameter>& parameters = package.kernels.back().info.parameters;
  for (const std::string& name : awkward)
    parameters.push_back({.name = name, .kind = ParameterKind::Buffer, .reads = true});
  for (const char* name : {"größe", "\");\n#error", "*/", "a\\", ""}) parameters.push_back({.name = name});

  // Every macro that the header's own includes define, but for those in capitals, which are all alike.
  const std::string macros =
      compile({"-dM", "-E", folder_.write("empty.hpp", "#include \"first.hpp\"\n"), "-I",
               folder_.write("first/first.hpp", codegen::launcher_header({}, {})).parent_path()});
  for (const auto line : std::views::split(macros, '\n')) {
    const std::string_view definition = std::string_view(line).substr(std::min<size_t>(line.size(), sizeof("#define")));
    const std::string name(definition.substr(0, definition.find_first_of(" (")));
    if (!name.starts_with('_') && name.find_first_of("aeiou") != std::string::npos)
      parameters.push_back({.name = name});
  }
  EXPECT_GT(parameters.size(), awkward.size() + 10);

  folder_.write("names.hpp", codegen::launcher_header(package, {.declare_package = true}));
  compile({"-fsyntax-only", folder_.write("use.cpp", R"(#include "names.hpp"
    #include "first/first.hpp"
    static_assert(EINVAL > 0, "macros are back after the header");)")});
}

}  // namespace
}  // namespace spate::test
