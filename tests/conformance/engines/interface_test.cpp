#include "engine_test.hpp"
#include "spate/compiler/targets/cross/emit_cross.hpp"

namespace spate::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using Words32 = std::vector<uint32_t>;

/// Of interface.splash, with `x` and `y` in one buffer of 1, 2, 3 and so on.
HostLaunch launch_twice(uint32_t n, size_t x, size_t y) {
  return {.buffers = {bytes_of_numbers(Words32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})},
          .views = {{"x", {0, 4 * x}}, {"y", {0, 4 * y}}},
          .uniforms = {{"n", bytes_of_numbers(Words32{n})}, {"factor", bytes_of_numbers(Words32{10})}}};
}

Json column(const Json& rows, const char* key) {
  Json values = Json::array();
  for (const Json& row : rows) values.push_back(row.at(key));
  return values;
}

class Aliases : public EngineWithDevice, public testing::WithParamInterface<Flags> {};

TEST_P(Aliases, SeeEachOthersWritesAndTheHostFollowsTheGridAndTheGuard) {
  const std::string target = GetParam().at(1);
  if (target != "spirv" && !targets::has_spirv_cross()) GTEST_SKIP() << "spate was built without SPIRV-Cross";
  Flags flags = GetParam();
  flags.emplace_back("--alias=x,y");
  const Written kernel = compile(source("interface.splash"), flags).at("twice");
  EXPECT_EQ(kernel.reflection.at("aliases"), Json::parse(R"([["x", "y"]])"));
  EXPECT_EQ(kernel.reflection.at("preference"), 3);

  EXPECT_EQ(kernel.launch(target, launch_twice(6, 0, 0)).value()[0],
            bytes_of_numbers(Words32{11, 21, 31, 41, 51, 61, 7, 8, 9, 10, 11, 12}));
  EXPECT_FALSE(kernel.launch(target, launch_twice(5, 0, 0)));
  if (std::ranges::contains(flags, "--plain-interface")) return;
  EXPECT_EQ(kernel.launch(target, launch_twice(2, 7, 1)).value()[0],
            bytes_of_numbers(Words32{1, 9, 10, 4, 5, 6, 7, 8, 9, 10, 11, 12}));
}

INSTANTIATE_TEST_SUITE_P(Each, Aliases,
                         testing::Values(Flags{"--target", "spirv"},
                                         Flags{"--target", "spirv", "--descriptor-bindings"},
                                         Flags{"--target", "spirv", "--spirv-version=1.0", "--plain-interface"},
                                         Flags{"--target", "glsl"}, Flags{"--target", "hlsl"},
                                         Flags{"--target", "hlsl", "--plain-interface"}));

using Interface = EngineTest;

TEST_F(Interface, AliasesShareABindingOnlyWhereTheyMust) {
  const auto bound = [&](Flags flags, const char* target) {
    flags.emplace_back("--descriptor-bindings");
    return column(compile(source("interface.splash"), flags).at("twice").target(target).at("bindings"), "parameters")
        .dump();
  };
  EXPECT_EQ(bound({"--alias=x,y"}, "spirv"), R"([["x"],["y"]])");
  EXPECT_EQ(bound({"--alias=x,y"}, "wgsl"), R"([["x","y"],[]])");
  EXPECT_EQ(bound({"--alias=x,spare"}, "wgsl"), R"([["x"],["y"],[]])");
  EXPECT_EQ(bound({"--alias=x,spare", "--alias=spare,y"}, "wgsl"), R"([["x","y"],[]])");
}

TEST_F(Interface, AnAliasMustBeABuffer) {
  constexpr std::string_view kSource =
      "{ k: { input: shader.buffer(u32), y: shader.buffer_rw(u32), n: shader.uniform(u32), main: fn() { self.y[self.n] "
      "= self.input[0] } } }";
  EXPECT_THAT(refusal(kSource, {"--alias=inptu,y"}),
              HasSubstr("`inptu`, which is a buffer of no kernel; did you mean `input`?"));
  EXPECT_THAT(refusal(kSource, {"--alias=n,y"}), HasSubstr("`n`, which is a buffer of no kernel"));
}

TEST_F(Interface, APlainOneFollowsFromTheDeclarations) {
  const Written kernel =
      compile(source("interface.splash"), {"--plain-interface", "--descriptor-bindings"}).at("twice");
  EXPECT_EQ(column(kernel.target("spirv").at("bindings"), "binding"), Json({1, 2}));
  EXPECT_EQ(column(kernel.target("wgsl").at("bindings"), "binding"), Json({1, 2, 3}));
  for (const char* target : {"spirv", "wgsl"}) {
    EXPECT_EQ(kernel.target(target).at("arguments").at("fields"), Json::parse(R"([
        {"kind": "uniform", "parameter": "n", "offset": 4, "size": 4},
        {"kind": "uniform", "parameter": "factor", "offset": 8, "size": 4}])"));
  }
  EXPECT_EQ(column(kernel.target("cuda").at("arguments").at("fields"), "parameter"),
            Json({"spare", "x", "y", "idle", "n", "factor"}));
}

TEST_F(Interface, APlainOneGivesABufferOnePlaceHoweverItIsCast) {
  const std::filesystem::path file = write(R"(__global__ void k(const float* x, float* y, int n) {
    y[n] = x[n] + ((const unsigned char*)x)[threadIdx.x];
  })",
                                           "cast.cu");
  const Finished checked = run_process({program_path("spate"), "check", file, "--workgroup-size=32"});
  if (checked.err.contains("built without Clang")) GTEST_SKIP() << "spate was built without Clang";
  const Written kernel = compile(file, {"--workgroup-size=32", "--plain-interface"}).at("k");
  EXPECT_EQ(column(kernel.target("wgsl").at("bindings"), "binding"), Json({0, 1, 2}));
  EXPECT_EQ(column(kernel.target("cuda").at("arguments").at("fields"), "parameter"), Json({"x", "y", "n"}));
}

TEST_F(Interface, AWideVectorHasOnePlaceWhetherOrNotItIsEmulated) {
  const std::filesystem::path file = write(R"({ k: {
      y: shader.buffer_rw(u32)  a: shader.uniform(u32)  v: shader.uniform(vec3u64)
      main: fn() { self.y[0] = self.a + u32(self.v.z) }
  } })",
                                           "wide.splash");
  const Written kernel = compile(file, {"--plain-interface", "--descriptor-bindings"}).at("k");
  for (const char* target : {"spirv", "wgsl"}) {
    EXPECT_EQ(kernel.target(target).at("arguments").at("fields").at(1).at("offset"), 32) << target;
  }
}

TEST_F(Interface, APlainOneHasNoHiddenZero) {
  const auto described = [&](const Flags& flags) {
    return compile(source("features.splash"), flags).at("exact_floats").reflection.dump();
  };
  EXPECT_THAT(described({"--kernel=exact_floats"}), HasSubstr("\"zero\""));
  EXPECT_THAT(described({"--kernel=exact_floats", "--plain-interface"}), Not(HasSubstr("\"zero\"")));
}

}  // namespace
}  // namespace spate::test
