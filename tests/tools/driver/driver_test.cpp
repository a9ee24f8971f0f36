#include <fmt/format.h>
#include <gmock/gmock.h>

#include "spate/compiler/ir/serialize.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tools/driver/compile.hpp"

namespace spate::driver {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

std::string source(std::string_view name, std::string_view fields = "") {
  return fmt::format("{{\n  {}: {{ y: shader.buffer_rw(f32) {} main: fn() {{ self.y[0] = 1.0 }} }}\n}}\n", name,
                     fields);
}

std::vector<std::string> names_in(const Compilation& compilation) {
  std::vector<std::string> names;
  names.reserve(compilation.package.kernels.size());
  for (const CompiledKernel& kernel : compilation.package.kernels) names.push_back(kernel.info.attributes.kernel_name);
  return names;
}

class Driver : public testing::Test {
 protected:
  Compilation compile_folder(const Options& options = {}) const { return compile({folder_.path()}, options); }

  test::ScratchFolder folder_;
};

TEST_F(Driver, ReadsAFolderInSortedOrderAndEachFileOnce) {
  folder_.write("z.SPLASH", source("z"));
  folder_.write("m/inner.splash", source("m"));
  const std::string first = folder_.write("a.splash", source("a"));
  folder_.write("library.splash", "let one = 1.0\n");
  folder_.write(".hidden/h.splash", "?");
  folder_.write("notes.txt", "?");
  std::filesystem::create_directory_symlink(folder_.path(), folder_.path() / "loop");

  const Compilation result = compile({folder_.path(), folder_.path() / "m/../a.splash"});
  EXPECT_EQ(result.diagnostics.render(), "");
  EXPECT_THAT(names_in(result), ElementsAre("a", "m", "z"));
  EXPECT_THAT(result.dependencies, AllOf(Contains(first), Contains(EndsWith("/m")), Contains(folder_.path().string())));
}

TEST_F(Driver, ReportsEveryInputThatIsNoSource) {
  std::filesystem::create_directory(folder_.path() / "empty");
  const Compilation result = compile({folder_.write("k.txt", ""), folder_.path() / "gone.splash",
                                      folder_.path() / "empty", folder_.write("k.splash", source("sound"))});
  EXPECT_THAT(result.diagnostics.render(), AllOf(HasSubstr("k.txt is not a source"),
                                                 HasSubstr("gone.splash: No such file"), HasSubstr("empty holds no")));
  EXPECT_THAT(names_in(result), ElementsAre("sound"));
  EXPECT_THAT(compile_text("k.splash", "let a = 1").diagnostics.render(), HasSubstr("no kernel in k.splash"));
}

TEST_F(Driver, LocatesBothKernelsOfOneId) {
  folder_.write("a.splash", source("k"));
  folder_.write("b.splash", source("k"));
  EXPECT_THAT(compile_folder().diagnostics.render(),
              AllOf(HasSubstr("b.splash:2:3: error: two kernels have the id general/k/generic/f32"),
                    HasSubstr("a.splash:2:3: note:")));
}

TEST_F(Driver, VariantsShareTheirParametersByNameAndKind) {
  folder_.write("a.splash", source("k", "m: shader.uniform(u32) n: shader.uniform(u32)"));
  folder_.write("b.splash", source("k", R"(variant: "b" n: shader.uniform(i32) m: shader.uniform(u32))"));
  folder_.write("c.splash", source("k", R"(domain: "other")"));
  EXPECT_EQ(compile_folder().diagnostics.render(), "");

  folder_.write("d.splash", source("k", R"(variant: "d" n: shader.buffer(u32) extra: shader.uniform(f32))"));
  EXPECT_THAT(compile_folder().diagnostics.render(),
              AllOf(HasSubstr("d.splash:2:3: error:"), HasSubstr("its `n` is a buffer, not a uniform"),
                    HasSubstr("adds the uniform `extra`"), HasSubstr("lacks the uniform `m`"),
                    HasSubstr("a.splash:2:3: note:")));
}

TEST_F(Driver, EmitsOnlyForTheTargetThatAKernelRequires) {
  const std::string text = source("k", R"(requires: "cuda")");
  const auto programs = [&](const Options& options) {
    return compile_text("k.splash", text, options).take_or_fail().kernels.at(0).programs;
  };
  EXPECT_THAT(programs({}), ElementsAre(testing::Field(&Program::target, Target::Cuda)));
  EXPECT_TRUE(programs({.targets = {Target::Wgsl}}).empty());
}

TEST_F(Driver, KeepsTheSoundSiblingsOfAFaultyKernel) {
  Compilation result = compile_text("k.splash", "{ bad: { main: fn() { let a = nothing } } good: { main: fn() {} } }");
  EXPECT_THAT(names_in(result), ElementsAre("good"));
  EXPECT_THAT([&] { result.take_or_fail(); }, testing::ThrowsMessage<Error>(HasSubstr("k.splash:1:31: error:")));
}

TEST_F(Driver, TheIrNamesFilesWithoutTheirFoldersUnlessAsked) {
  const auto path_in_ir = [](const Options& options) {
    const Package package = compile_text("deep/k.splash", source("k"), options).take_or_fail();
    return ir::deserialize(package.kernels.at(0).ir)->span.file->path();
  };
  EXPECT_EQ(path_in_ir({}), "k.splash");
  EXPECT_EQ(path_in_ir({.strip_paths = false}), "deep/k.splash");
}

}  // namespace
}  // namespace spate::driver
