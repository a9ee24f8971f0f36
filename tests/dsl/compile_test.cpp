#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiled.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/ir/op.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate {
namespace {

using test::Compiled;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kFamily = R"(
    let base = { domain: "ml", requires: "cpu", x: shader.buffer(vec2u), n: shader.uniform(u32), main: fn() {} }
    {
        plain: { y: shader.buffer_rw(vec4h), main: fn() {} }
        each: base{ dtype: ["f32", "bf16"], y: shader.buffer_rw(T), x: shader.buffer(vec4t), preference: "10" }
        quick: base{ kernel_name: "each", variant: "quick", status: "experimental", fast_math: true }
    })";

TEST(Compile, ReadsAttributesThroughBases) {
  const Compiled compiled("family.splash", kFamily);
  ASSERT_THAT(compiled.ids(), ElementsAre("general/plain/generic/f16", "ml/each/generic/f32", "ml/each/generic/bf16",
                                          "ml/each/quick/u32"));
  EXPECT_EQ(compiled.kernels[2]->attributes.preference, 10);
  EXPECT_EQ(compiled.kernels[2]->attributes.device_kind, DeviceKind::Cpu);
  EXPECT_EQ(compiled.kernels[3]->attributes.status, Status::Experimental);
  EXPECT_EQ(compiled.kernels[3]->float_mode, FloatMode::Fast);
}

TEST(Compile, KeepsAnOverriddenParameterInItsPlace) {
  const Compiled compiled("family.splash", kFamily);
  const ir::Module& module = *compiled.kernels.at(2);
  std::vector<std::string> parameters;
  for (const ir::Global& global : module.globals)
    parameters.push_back(global.name + ' ' + module.types.name(global.type));
  EXPECT_THAT(parameters, ElementsAre("x array(vec4bf16)", "n u32", "y array(bf16)"));
}

TEST(Compile, LetsTheCommandLineOverrideAttributes) {
  const Compiled compiled("family.splash", kFamily,
                          {.attributes = {{"dtype", "f16"}, {"domain", "audio"}, {"requires", "gpu"}}});
  EXPECT_THAT(compiled.ids(), ElementsAre("audio/plain/generic/f16", "audio/each/generic/f16", "audio/each/quick/f16"));
  EXPECT_THAT(compiled.ir(), HasSubstr("array(vec4h)"));
  EXPECT_EQ(compiled.kernels.at(1)->attributes.device_kind, DeviceKind::Gpu);
}

TEST(Compile, ChecksOnlyTheWantedKernels) {
  const Compiled compiled("some.splash",
                          "{ good: { main: fn() {} } bad: { n: nothing, main: fn() { 1 + true } } worse: nothing{} }",
                          {.wanted = [](const Attributes& kernel) { return kernel.kernel_name == "good"; }});
  EXPECT_THAT(compiled.ids(), ElementsAre("general/good/generic/f32"));
  EXPECT_EQ(compiled.diagnostics.render(), "");
}

TEST(Compile, TakesDefinitionsFromTheCommandLine) {
  const char* source = R"(
      let TILE = 4
      let KIND = "f32"
      let DOUBLE = TILE * 2
      { k: { workgroup_size: DOUBLE + EXTRA, dtype: KIND, variant: LABEL, x: shader.buffer(Word), main: fn() {} } })";
  const Compiled compiled(
      "defines.splash", source,
      {.defines = {{"TILE", "1 << 4"}, {"EXTRA", "1"}, {"KIND", "f16"}, {"LABEL", "wide"}, {"Word", "vec2i"}}});
  ASSERT_THAT(compiled.ids(), ElementsAre("general/k/wide/f16")) << compiled.diagnostics.render();
  EXPECT_EQ(compiled.kernels[0]->workgroup_size[0], 33U);
  EXPECT_THAT(compiled.ir(), HasSubstr("array(vec2i)"));

  for (const char* value : {"", "1 +", "1 2", "}"}) {
    const Compiled faulty("defines.splash", "{ k: { workgroup_size: N, main: fn() {} } }", {.defines = {{"N", value}}});
    EXPECT_THAT(faulty.diagnostics.render(), testing::StartsWith("-D N:1:")) << value;
    EXPECT_THAT(faulty.ids(), IsEmpty());
  }
}

TEST(Compile, ImportsFromBesideTheImporterFirstAndReadsEachFileOnce) {
  const test::ScratchFolder folder;
  const auto near = folder.write("kernels/sizes.splash", "let NEAR = 2");
  const auto shared =
      folder.write("including ü/shared.splash", "import \"../kernels/sizes.splash\" let FAR = NEAR * 5");
  folder.write("including ü/sizes.splash", "let NEAR = 3");
  const Compiled compiled(folder.path() / "kernels/main.splash", R"(
      import "sizes.splash"
      import "shared.splash" as shared
      let NEAR = NEAR + 1
      let ceil_div = fn(a, b) { return 100 }
      { k: { workgroup_size: shared.FAR + NEAR + ceil_div(1, 1) + round_up(1, 1000), main: fn() {} } })",
                          {.include_folders = {shared.parent_path()}});
  ASSERT_EQ(compiled.diagnostics.render(), "");
  EXPECT_EQ(compiled.kernels.at(0)->workgroup_size[0], 1113U);
  EXPECT_THAT(compiled.sources->loaded_paths(), ElementsAre(near, shared));
}

TEST(Compile, RefusesImportsNestedTooDeeply) {
  const test::ScratchFolder folder;
  for (int i = 0; i < 70; ++i) folder.write(fmt::format("{}.splash", i), fmt::format("import \"{}.splash\"", i + 1));
  const Compiled compiled(folder.path() / "main.splash", "import \"0.splash\"");
  test::expect_snapshot("diagnostics/deep_imports.txt",
                        test::replaced(compiled.diagnostics.render(), folder.path().string(), "."));
}

TEST(Compile, ReadsASourceHoweverItWasSaved) {
  const auto path = test::source_path("tests/dsl/run/programs/text.splash");
  const std::string text = read_file(path);
  const std::string expected = Compiled(path, text).ir();
  ASSERT_NE(expected, "");
  for (const std::string& saved :
       {test::replaced(text, "\n", "\r\n"), test::replaced(text, "\n", "\r"), "\xEF\xBB\xBF" + text,
        test::replaced(text, "    ", "\t"), test::replaced(text, "    ", "\u00A0"), text.substr(0, text.size() - 1),
        text + "// 終わり", "// caf\xE9\n" + text}) {
    const Compiled compiled(path, saved);
    EXPECT_EQ(compiled.diagnostics.render(), "");
    EXPECT_TRUE(compiled.ir() == expected);
  }
}

TEST(Compile, CountsLinesWhateverEndsThem) {
  const std::string text = "// A comment.\n{ k: {\n\n  main: fn() { nothing }\n} }\n";
  const std::string expected = Compiled("lines.splash", text).diagnostics.render();
  EXPECT_THAT(expected, testing::StartsWith("lines.splash:4:16: error"));
  for (const char* end : {"\r\n", "\r"})
    EXPECT_EQ(Compiled("lines.splash", test::replaced(text, "\n", end)).diagnostics.render(), expected);
}

TEST(Compile, AcceptsAFamilyAsTheFilesValue) {
  const Compiled compiled("family.splash", "mod.scan = {}\nmod.scan.Sums = { main: fn() {} }\nmod.scan\n");
  EXPECT_EQ(compiled.diagnostics.render(), "");
  EXPECT_THAT(compiled.ids(), ElementsAre("general/Sums/generic/f32"));
}

TEST(Compile, KeepsNamesAndPlacesOnValues) {
  const Compiled compiled("named.splash",
                          "{ k: { main: fn() {\n  let lane = local_index() % 4\n  print(\"{}\", lane)\n} } }");
  const ir::Module& module = *compiled.kernels.at(0);
  const ir::Block& body = module[module[module.entry].body];
  ASSERT_EQ(body.values.size(), 3U);
  EXPECT_EQ(module[body.values[1]].name, "lane");
  EXPECT_EQ(to_string(module[body.values[1]].span), "named.splash:2:14");
  EXPECT_EQ(module[body.values[2]].op, ir::Op::Print);
}

TEST(Compile, LowersEveryBuiltinOfTheTable) {
  for (const ir::OpInfo& about : ir::all_ops()) {
    if (!about.is(ir::kBuiltin)) continue;
    const char* generic = about.is(ir::kAtomic)        ? "n"
                          : about.accepts(Scalar::F32) ? "vec3f(n)"
                          : about.accepts(Scalar::U32) ? "vec2u(n)"
                                                       : "vec2b(n)";
    std::string arguments;
    for (const char letter : about.operands()) {
      arguments += letter == 'T'   ? generic
                   : letter == 'P' ? "self.y[0]"
                   : letter == 'b' ? "n > 0"
                   : letter == '2' ? "vec2f(n)"
                                   : "n";
      arguments += ',';
    }
    const Compiled compiled(
        "builtin.splash",
        fmt::format("{{ k: {{ y: shader.buffer_rw(u32) main: fn() {{ let n = self.y[1] {}({}) }} }} }}", about.name,
                    arguments));
    EXPECT_THAT(compiled.ir(), HasSubstr(fmt::format(" {}", about.name))) << compiled.diagnostics.render();
  }
}

TEST(Compile, TakesKokoroUnchanged) {
  const auto path = test::shared_path("reference-kernels/kokoro.splash");
  if (!path) GTEST_SKIP() << "the reference kernels are absent";
  const Compiled compiled(*path, read_file(*path));
  EXPECT_EQ(compiled.diagnostics.render(), "");
  EXPECT_EQ(compiled.kernels.size(), 8U);
}

TEST(Manual, HasExamplesThatCompile) {
  std::string page;
  for (const char* name : {"docs/splash.md", "docs/tiles.md", "docs/tuning.md"})
    page += read_file(test::source_path(name));
  const test::ScratchFolder folder;
  constexpr std::string_view kOpening = "```splash\n";
  size_t kernels = 0;
  for (size_t at = page.find(kOpening); at != std::string::npos; at = page.find(kOpening, at)) {
    at += kOpening.size();
    const std::string example = page.substr(at, page.find("```", at) - at);
    // One that others import starts with its name.
    const std::string first_line = example.substr(0, example.find('\n'));
    const bool is_imported = first_line.ends_with(".splash");
    const Compiled compiled(folder.write(is_imported ? first_line.substr(3) : "example.splash", example), example);
    EXPECT_EQ(compiled.diagnostics.render(), "");
    EXPECT_EQ(compiled.kernels.empty(), is_imported) << example;
    kernels += compiled.kernels.size();
  }
  EXPECT_GT(kernels, 0U);
}

}  // namespace
}  // namespace spate
