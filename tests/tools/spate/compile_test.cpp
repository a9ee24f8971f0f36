#include "program.hpp"

namespace spate::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using Compile = Program;

constexpr std::string_view kFaulty = R"({
  first: { main: fn() { let a = missing_one } }
  sound: { main: fn() {} }
  second: { main: fn() { let a = missing_two } }
})";
constexpr std::string_view kImporter = R"(import "lib é.splash"
{ k: { y: shader.buffer_rw(f32) main: fn() { self.y[0] = half(GAIN) } } })";
constexpr std::string_view kLibrary = "let half = fn(x: f32) { return x * 0.5 }\n";

const Words kEveryOutput{"-o", "out", "--package", "out/k.spate", "--header", "out/k.hpp", "--embed", "out/k.cpp"};

TEST_F(Compile, WritesAFilePerKernelAndTargetBesideItsReflection) {
  EXPECT_EQ(succeed({"compile", "scale.splash", "-o", "new/out"}, {"-i"}), "");
  Words expected;
  for (const std::string stem : {"general.place.generic.u32", "ml.scale.generic.f16", "ml.scale.generic.f32"}) {
    expected = expected + Words{stem + ".cu", stem + ".json", stem + ".spv", stem + ".wgsl"};
  }
  EXPECT_EQ(files_in("new/out"), expected);
  EXPECT_THAT(read("new/out/ml.scale.generic.f32.spv"), StartsWith("\x03\x02\x23\x07"));
  EXPECT_THAT(read("new/out/ml.scale.generic.f32.wgsl"), HasSubstr("@compute"));
  EXPECT_THAT(read("new/out/ml.scale.generic.f32.cu"), HasSubstr("__global__"));
}

TEST_F(Compile, PicksTargetsAndKernels) {
  write("faulty.splash", kFaulty);
  succeed({"compile", "--kernel", "sound", "--kernel=ml/scale/generic/f16", "--target", "cuda,wgsl", "scale.splash",
           "faulty.splash", "--attribute", "status=deprecated", "-o", "out"});
  EXPECT_THAT(files_in("out"), ElementsAre("general.sound.generic.f32.cu", "general.sound.generic.f32.json",
                                           "general.sound.generic.f32.wgsl", "ml.scale.generic.f16.cu",
                                           "ml.scale.generic.f16.json", "ml.scale.generic.f16.wgsl"));
  EXPECT_THAT(read("out/ml.scale.generic.f16.json"), HasSubstr(R"("status": "deprecated")"));
  expect_refusal({"compile", "scale.splash", "--kernel", "scael"}, 1, "did you mean `scale`?");
}

TEST_F(Compile, AFolderCanBeCompiledIntoItselfAgain) {
  succeed({"compile", "."});
  const auto first = tree();
  EXPECT_EQ(first.size(), 13U);
  succeed({"compile", "."});
  EXPECT_TRUE(tree() == first);
}

TEST_F(Compile, GivesTheSameBytesFromAnyFolder) {
  for (const std::string root : {"a/", "b ü/deeper/"}) {
    write(root + "k.splash", kImporter);
    write(root + "include/lib é.splash", kLibrary);
  }
  succeed(Words{"compile", "a/k.splash", "scale.splash", "-Ia/include", "-DGAIN=3.0"} + kEveryOutput);
  const auto first = tree("out");
  fs::remove_all(path("out"));
  succeed(Words{"compile", "-I", path("b ü/deeper/include"), "-D", "GAIN=3.0", path("b ü/deeper/k.splash"),
                path("scale.splash")} +
          kEveryOutput);
  ASSERT_EQ(files_in("out").size(), 19U);
  for (const auto& [name, content] : tree("out")) EXPECT_TRUE(content == first.at(name)) << name;
}

TEST_F(Compile, LocatesEveryFaultAndWritesNothing) {
  write("faulty.splash", kFaulty);
  const auto before = tree();
  const Finished compiled = spate(Words{"compile", "scale.splash", "faulty.splash", "--depfile", "k.d"} + kEveryOutput);
  EXPECT_EQ(compiled.status, 1);
  EXPECT_EQ(compiled.out, "");
  EXPECT_THAT(compiled.err, AllOf(StartsWith("faulty.splash:2:33: error: "), HasSubstr("faulty.splash:4:34: error: "),
                                  ContainsRegex("let a = missing_one \\} \\}\n +\\| +\\^~+\n")));

  const Finished checked = spate({"check", "scale.splash", "faulty.splash"});
  EXPECT_EQ(checked.status, 1);
  EXPECT_EQ(checked.err, compiled.err);
  EXPECT_EQ(succeed({"check", "scale.splash"}), "");
  EXPECT_TRUE(tree() == before);
}

TEST_F(Compile, CheckFindsConflictsBetweenFiles) {
  write("copy.splash", kScaleSource);
  expect_refusal({"check", "."}, 1, "scale.splash:2:3: error: two kernels have the id ml/scale/generic/f32");
}

TEST_F(Compile, AnOutputThatCannotBeWrittenLeavesTheOthersAsTheyWere) {
  write("out/general.place.generic.u32.spv", "old");
  write("file", "");
  const auto before = tree();
  const Words start{"compile", "scale.splash", "--kernel", "place", "-o", "out", "--package", "fresh/k.spate"};
  expect_refusal(start + Words{"--header", "file/k.hpp"}, 1, "cannot write file/k.hpp: Not a directory");
  expect_refusal(start + Words{"--header", "out"}, 1, "cannot write out: it is a folder");
  expect_refusal(start + Words{"--header", "./fresh/k.spate"}, 1, "two outputs have that name");
  expect_refusal(start + Words{"--header", "scale.splash"}, 1, "it is one of the inputs");
  // The package's place becomes a folder after its draft is written, so this fails among the renames.
  expect_refusal(start + Words{"--header", "fresh/k.spate/k.hpp"}, 1, "cannot write fresh/k.spate: Is a directory");
  EXPECT_TRUE(tree() == before);
}

TEST_F(Compile, WritesThroughALink) {
  write("real.hpp", "old");
  fs::create_symlink("real.hpp", path("link.hpp"));
  succeed({"compile", "scale.splash", "--no-kernel-files", "--header", "link.hpp", "--namespace", "a::b"});
  EXPECT_THAT(files_in(""), ElementsAre("link.hpp", "real.hpp", "scale.splash"));
  EXPECT_THAT(read("real.hpp"), HasSubstr("namespace a::b {"));
}

TEST_F(Compile, TheDepfileEscapesItsPaths) {
  write("a $#:b/k.splash", kImporter);
  write("a $#:b/lib é.splash", kLibrary);
  succeed(
      {"compile", "a $#:b/k.splash", "-DGAIN=1.0", "--no-kernel-files", "--package", "my k.spate", "--depfile", "k.d"});
  EXPECT_EQ(read("k.d"), R"(my\ k.spate: \
  a\ $$\#\:b/k.splash \
  a\ $$\#\:b/lib\ é.splash
)");
}

TEST_F(Compile, CodeForOtherHostsStaysOutOfThePackage) {
  write("sum.splash", "{ sum: { y: shader.buffer_rw(u32) main: fn() { self.y[0] = subgroup_add(subgroup_size()) } } }");
  succeed({"compile", "sum.splash", "-o", "own", "--package", "own.spate"});
  succeed({"compile", "sum.splash", "-o", "other", "--package", "other.spate", "--browser", "--descriptor-bindings"});
  EXPECT_THAT(read("own/general.sum.generic.u32.wgsl"), Not(HasSubstr("enable subgroups;")));
  EXPECT_THAT(read("other/general.sum.generic.u32.wgsl"), HasSubstr("enable subgroups;"));
  EXPECT_THAT(read("own/general.sum.generic.u32.json"), HasSubstr("device_addresses"));
  EXPECT_THAT(read("other/general.sum.generic.u32.json"), Not(HasSubstr("device_addresses")));
  EXPECT_TRUE(read("own.spate") == read("other.spate"));
}

TEST_F(Compile, DumpsTheIrAfterEachPass) {
  EXPECT_THAT(succeed({"check", "scale.splash", "--kernel", "place", "--target", "wgsl", "--dump-ir"}),
              AllOf(StartsWith("// general/place/generic/u32: from the front end\n"),
                    HasSubstr("// general/place/generic/u32: wgsl, after simplify\n"), Not(HasSubstr("cuda, after"))));
}

TEST_F(Compile, TakesSpirvAsASource) {
  succeed({"compile", "scale.splash", "--kernel", "place", "--descriptor-bindings", "--target", "spirv"});
  succeed({"compile", "general.place.generic.u32.spv", "--attribute", "domain=again", "--target=wgsl", "-o", "out"});
  EXPECT_THAT(files_in("out"), ElementsAre(StartsWith("again."), StartsWith("again.")));
}

TEST_F(Compile, LoadsSlangOnlyForASlangSource) {
  const Words trace{"LD_DEBUG=files"};
  EXPECT_THAT(spate({"check", "scale.splash"}, trace).err, AllOf(HasSubstr("libc.so"), Not(HasSubstr("libslang"))));

  write("ü a/seven.slang", kSlangSource);
  write("seven.slang", kSlangSource);
  const Finished first = spate({"compile", "seven.slang", "-DVALUE=7", "-o", "a", "--package", "a/k.spate"}, trace);
  if (first.err.contains("built without Slang")) GTEST_SKIP() << "spate was built without Slang";
  ASSERT_EQ(first.status, 0);
  EXPECT_THAT(first.err, HasSubstr("libslang"));
  succeed({"compile", path("ü a"), "-DVALUE=7", "-o", "b", "--package", "b/k.spate"}, {"-i"});
  EXPECT_THAT(files_in("b"), testing::Contains("audio.seven.generic.f32.wgsl"));
  EXPECT_TRUE(tree("a") == tree("b"));
}

TEST_F(Compile, AFaultyInputIsStatusOne) {
  write("k.cu", "__global__ void k() { nonsense(); }");
  expect_refusal({"compile", "k.cu"}, 1, "k.cu:");
  expect_refusal({"check", "gone.splash"}, 1, "cannot read gone.splash");
}

TEST_F(Program, WrongUsageIsStatusTwo) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "name a command"},
      {{"build"}, "build"},
      {{"compile"}, "SOURCE is required"},
      {{"compile", "scale.splash", "--fast"}, "--fast"},
      {{"compile", "scale.splash", "-o"}, "-o"},
      {{"compile", "scale.splash", "--package", ""}, "--package"},
      {{"compile", "scale.splash", "--target", "ptx"}, "no target \"ptx\""},
      {{"compile", "scale.splash", "--spirv-version", "1.7"}, "1.0 to 1.6"},
      {{"compile", "scale.splash", "--features", "f16,f64"}, "no feature \"f64\""},
      {{"compile", "scale.splash", "--push-constant-bytes", "-4"}, "a multiple of 4"},
      {{"compile", "scale.splash", "--push-constant-bytes", "6"}, "a multiple of 4"},
      {{"check", "scale.splash", "--alias", "x,x"}, "two or more buffers"},
      {{"compile", "scale.splash", "-D", "N"}, "NAME=VALUE"},
      {{"compile", "scale.splash", "--attribute", "colour=red"}, "no attribute \"colour\""},
      {{"compile", "scale.splash", "--namespace", "class"}, "C++ namespace"},
      {{"list", "scale.splash", "--status", "new"}, "stable, experimental or deprecated"},
      {{"run", "scale.splash"}, "KERNEL is required"},
      {{"run", "scale.splash", "place", "y"}, "NAME=VALUE"},
      {{"run", "scale.splash", "place", "--groups", "1,2,3,4"}, "X[,Y[,Z]]"},
      {{"run", "scale.splash", "place", "--groups", "4294967296"}, "X[,Y[,Z]]"},
      {{"run", "scale.splash", "place", "--save", "y"}, "NAME=VALUE"},
      {{"devices", "all"}, "all"},
  };
  for (const auto& [words, message] : cases) expect_refusal(words, 2, message);
  EXPECT_THAT(files_in(""), ElementsAre("scale.splash"));
}

TEST_F(Program, PrintsItsVersionAndHelp) {
  EXPECT_THAT(succeed({"--version"}), testing::MatchesRegex("spate [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  EXPECT_THAT(succeed({"--help"}), AllOf(HasSubstr("compile"), HasSubstr("devices")));
  EXPECT_THAT(succeed({"run", "--help"}), HasSubstr("--groups"));
}

}  // namespace
}  // namespace spate::test
