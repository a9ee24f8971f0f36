#include <fmt/format.h>

#include "engine_test.hpp"
#include "spate/compiler/targets/cross/emit_cross.hpp"

namespace spate::test {
namespace {

using testing::ContainsRegex;

class Cross : public EngineWithDevice {
 protected:
  void SetUp() override {
    if (!targets::has_spirv_cross()) GTEST_SKIP() << "spate was built without SPIRV-Cross";
    EngineWithDevice::SetUp();
  }
};

class CrossLanguage : public Cross, public testing::WithParamInterface<std::string> {};

TEST_P(CrossLanguage, CompilesBackAndGivesWhatTheInterpreterGives) {
  for (const std::string_view name : kCaseFiles) expect_cases_right(case_file(name), GetParam(), {});
}

TEST_P(CrossLanguage, EmulatesWhatItLacks) { expect_cases_right(source("features.splash"), GetParam(), {}); }

TEST_P(CrossLanguage, KeepsTheMeaning) { expect_cases_right(source("translation.splash"), GetParam(), {}); }

TEST_P(CrossLanguage, LeavesGapsInAPlainInterface) {
  expect_only_case_right("many_uniforms", GetParam(), {"--plain-interface"});
}

INSTANTIATE_TEST_SUITE_P(Each, CrossLanguage, testing::Values("glsl", "hlsl"),
                         [](const auto& tested) { return tested.param; });

TEST_F(Cross, GlslIsOpenGlsToo) {
  Flags command{SPATE_GLSLANG};
  for (const auto& [name, kernel] : compile(source("features.splash"), {"--target=glsl"}))
    command.push_back(kernel.file("glsl"));
  const Finished checked = run_process(command);
  EXPECT_EQ(checked.status, 0) << checked.out;
}

TEST_F(Cross, TheReflectionGivesEachLanguagesSlots) {
  const Written kernel = compile(source("interface.splash"), {"--target=msl,hlsl", "--plain-interface"}).at("twice");
  EXPECT_EQ(kernel.file("msl").extension(), ".metal");
  EXPECT_THAT(kernel.code("msl"),
              testing::HasSubstr("kernel void " + kernel.target("msl").at("entry_point").get<std::string>() + "("));
  const std::array kinds{std::pair("const device", "t1"), std::pair(" device", "u2"), std::pair("constant", "b3")};
  for (size_t i = 0; i < kinds.size(); ++i) {
    const int slot = kernel.target("msl").at("bindings").at(i).at("binding");
    EXPECT_THAT(kernel.code("msl"),
                ContainsRegex(fmt::format(R"({} \w+& \w+ \[\[buffer\({}\)\]\])", kinds[i].first, slot)));
    EXPECT_EQ(kernel.target("hlsl").at("bindings").at(i).at("register"), kinds[i].second);
    EXPECT_THAT(kernel.code("hlsl"), testing::HasSubstr(fmt::format("register({}, space0)", kinds[i].second)));
  }
}

TEST_F(Cross, MetalFusesUnlessThatWouldChangeAnExactResult) {
  const auto kernels = compile(source("features.splash"), {"--target=msl"});
  EXPECT_THAT(kernels.at("exact_floats").code("msl"), testing::HasSubstr("fp contract(off)"));
  EXPECT_THAT(kernels.at("product").code("msl"), testing::Not(testing::HasSubstr("fp contract(off)")));
  for (const auto& [name, kernel] : kernels)
    EXPECT_THAT(kernel.code("msl"), testing::Not(testing::HasSubstr("optnone"))) << name;
}

TEST_F(Cross, WhatALanguageCannotDoIsNamed) {
  const auto expect_refused = [&](std::string_view fields, const Flags& flags, const char* message) {
    EXPECT_THAT(refusal(fmt::format("{{ k: {{ y: shader.buffer_rw(u32), {} }} }}", fields), flags),
                testing::HasSubstr(message));
  };
  expect_refused("main: fn() { self.y[0] = group_count().x }", {"--target=hlsl", "--plain-interface"},
                 "kernel.splash:1:59: error: HLSL has no group_count()");
  expect_refused("workgroup_size_z: 128, main: fn() { self.y[local_index()] = 1 }", {"--target=hlsl"},
                 "HLSL allows 64 invocations along a workgroup's z, not 128");
  expect_refused("s: shader.workgroup(u32, 9000), main: fn() { self.s[self.y[0]] = 1\n self.y[1] = self.s[self.y[2]] }",
                 {"--target=hlsl"}, "HLSL allows 32768 bytes of workgroup memory, not 36000");
  std::string buffers;
  std::string sum = "0";
  for (int i = 0; i < 30; ++i) {
    buffers += fmt::format("x{}: shader.buffer(u32), ", i);
    sum += fmt::format(" + self.x{}[0]", i);
  }
  expect_refused(fmt::format("{} main: fn() {{ self.y[0] = {} }}", buffers, sum), {"--target=msl"},
                 "Metal allows 31 buffers");
}

using WithoutCross = EngineTest;

TEST_F(WithoutCross, ItsTargetsAreRefused) {
  const Finished checked =
      run_process({program_path("spate"), "check", source("interface.splash"), "--target=spirv,msl"});
  const bool has_it = targets::has_spirv_cross();
  EXPECT_EQ(checked.status, has_it ? 0 : 1);
  EXPECT_EQ(checked.err.contains("the target msl needs SPIRV-Cross"), !has_it) << checked.err;
}

}  // namespace
}  // namespace spate::test
