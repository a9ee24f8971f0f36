#include <set>

#include <fmt/format.h>

#include "engine_test.hpp"
#include "spate/tests/support/spirv_tools.hpp"

namespace spate::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kEveryFeature =
    "--features=f16,storage16,storage8,int64,subgroups,device_addresses,integer_dot,float_controls";

std::set<std::string> listed(const std::map<std::string, Written>& kernels, const char* section, const char* key) {
  std::set<std::string> all;
  for (const auto& [name, kernel] : kernels) all.insert_range(kernel.target("spirv").at(section).at(key).get<Flags>());
  return all;
}

class Spirv : public EngineWithDevice {
 protected:
  std::map<std::string, Written> expect_features_right(const Flags& flags) {
    SCOPED_TRACE(testing::PrintToString(flags));
    return expect_cases_right(source("features.splash"), "spirv", flags);
  }
};

struct SpirvVersion {
  int minor;
  const char* environment;
  std::set<std::string> core_features;
};
void PrintTo(const SpirvVersion& version, std::ostream* out) { *out << "1." << version.minor; }

class SpirvOfVersion : public Spirv, public testing::WithParamInterface<SpirvVersion> {
 protected:
  static std::string flag() { return fmt::format("--spirv-version=1.{}", GetParam().minor); }

  /// 1.1 and 1.2 get the code of 1.0, so theirs isn't run. A tile's plain code is slow to compile, and the same in all.
  std::map<std::string, Written> expect_version_right(const Flags& flags) {
    if (GetParam().minor == 1 || GetParam().minor == 2) return compile(source("features.splash"), flags);
    return expect_cases_right(source("features.splash"), "spirv", flags,
                              [](const std::string& name) { return name != "product"; });
  }

  static void expect_valid(const std::map<std::string, Written>& kernels) {
    for (const auto& [name, kernel] : kernels) {
      EXPECT_EQ(kernel.code("spirv").at(5), GetParam().minor) << name;
      const Finished checked =
          run_process({SPATE_SPIRV_VAL, "--target-env", GetParam().environment, kernel.file("spirv")});
      EXPECT_EQ(checked.status, 0) << name << checked.out << checked.err;
    }
  }
};

TEST_P(SpirvOfVersion, UsesWhatTheVersionHasAndEmulatesTheRest) {
  const auto kernels = expect_version_right({flag()});
  expect_valid(kernels);
  EXPECT_EQ(listed(kernels, "requirements", "features"), GetParam().core_features);
}

TEST_P(SpirvOfVersion, ReachesNamedFeaturesThroughExtensions) {
  const auto kernels = expect_version_right({flag(), kEveryFeature});
  expect_valid(kernels);
  EXPECT_EQ(listed(kernels, "requirements", "features").size(), GetParam().minor < 3 ? 4U : 7U);
}

TEST_P(SpirvOfVersion, StoresBytes) {
  static const std::string kGlsl = compile_glsl(R"(#version 450
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x = 5) in;
    layout(binding = 0) buffer Bytes { uint8_t values[]; } y;
    void main() { y.values[gl_LocalInvocationIndex + 1] = uint8_t(uint(y.values[gl_LocalInvocationIndex + 1]) * 50); })");
  for (const bool named : {false, true}) {
    const auto kernels =
        compile(write(kGlsl, "bytes.spv"), named ? Flags{flag(), "--features=storage8"} : Flags{flag()});
    expect_valid(kernels);
    EXPECT_EQ(listed(kernels, "requirements", "features").contains("storage8"), GetParam().minor >= (named ? 3 : 5));
    const Written& kernel = kernels.begin()->second;
    const HostLaunch launch{.buffers = {bytes_of_numbers(std::vector<uint8_t>{1, 2, 3, 4, 5, 6, 7, 8})},
                            .views = {{kernel.reflection.at("parameters")[0].at("name"), HostView{}}},
                            .groups = {{1, 1, 1}}};
    EXPECT_EQ(kernel.launch("spirv", launch).value()[0],
              bytes_of_numbers(std::vector<uint8_t>{1, 100, 150, 200, 250, 44, 7, 8}));
  }
}

const std::vector<SpirvVersion> kSpirvVersions{
    {0, "vulkan1.0", {"f16", "int64"}},
    {1, "vulkan1.1", {"f16", "int64"}},
    {2, "vulkan1.1", {"f16", "int64"}},
    {3, "vulkan1.1", {"f16", "int64", "storage16", "subgroups"}},
    {4, "vulkan1.1spv1.4", {"f16", "int64", "storage16", "subgroups", "float_controls"}},
    {5, "vulkan1.2", {"f16", "int64", "storage16", "subgroups", "float_controls", "device_addresses"}},
    {6, "vulkan1.3", {"f16", "int64", "storage16", "subgroups", "float_controls", "device_addresses", "integer_dot"}}};
INSTANTIATE_TEST_SUITE_P(Each, SpirvOfVersion, testing::ValuesIn(kSpirvVersions),
                         [](const auto& tested) { return fmt::format("1_{}", tested.param.minor); });

TEST_F(Spirv, RunsAsAPackageHoldsIt) { expect_features_right({}); }

TEST_F(Spirv, HoldsNarrowValuesAsWordsBehindAddresses) {
  const auto kernels = expect_features_right({"--features=device_addresses", "--plain-interface"});
  EXPECT_THAT(listed(kernels, "requirements", "features"), ElementsAre("device_addresses"));
  EXPECT_EQ(kernels.at("brain_floats").target("spirv").at("view_alignments").at("x"), 4);
}

TEST_F(Spirv, RunsOnBareVulkanWithAPlainInterface) {
  // Part of a subgroup may skip an operation of these.
  const std::set<std::string> refused{"row_sums", "in_branches", "in_partial_branches", "shuffles", "in_loops"};
  for (const std::filesystem::path& file : {source("features.splash"), case_file("readable"), case_file("subgroups")}) {
    const auto kernels =
        expect_cases_right(file, "spirv", {"--spirv-version=1.0", "--features=none", "--plain-interface"},
                           [&](const std::string& name) { return !refused.contains(name); });
    EXPECT_THAT(listed(kernels, "api", "extensions"), IsEmpty());
    EXPECT_THAT(listed(kernels, "api", "features"), IsEmpty());
    for (const auto& [name, kernel] : kernels) {
      for (const Json& field : kernel.target("spirv").at("arguments").at("fields"))
        EXPECT_EQ(field.at("kind"), "uniform");
    }
  }
}

TEST_F(Spirv, KeepsWithinThePushConstantBudget) {
  for (const auto& [budget, pushed] : std::map<int, int>{{0, 0}, {20, 16}, {64, 64}, {256, 132}}) {
    const Json target =
        expect_only_case_right("many_uniforms", "spirv", {fmt::format("--push-constant-bytes={}", budget)})
            .target("spirv");
    EXPECT_EQ(target.at("arguments").at("inline_bytes"), pushed);
    EXPECT_EQ(target.at("bindings").size(), budget == 256 ? 0U : 1U);
  }
}

TEST_F(Spirv, TheLayerObjectsWhenTheJsonLeavesOutAFeature) {
  Written kernel = compile(source("features.splash"), {"--kernel=wide", "--descriptor-bindings"}).at("wide");
  EXPECT_THAT(kernel.target("spirv").at("api").at("features"), ElementsAre("shaderInt64"));
  kernel.reflection["targets"]["spirv"]["api"]["features"].clear();
  const HostLaunch launch{
      .buffers = {Bytes(2048), Bytes(2048)}, .views = {{"x", {0}}, {"y", {1}}}, .groups = {{1, 1, 1}}};
  EXPECT_THAT([&] { kernel.launch("spirv", launch); }, testing::ThrowsMessage<Error>(HasSubstr("shaderInt64")));
}

using AllowedFeature = EngineTest;

TEST_F(AllowedFeature, OneThatCannotBeEmulatedIsRefusedByName) {
  constexpr std::string_view kSource = R"({ k: { workgroup_size: 64, y: shader.buffer_rw(u32), main: fn() {
    if self.y[local_index()] > 3 { self.y[local_index()] = subgroup_add(local_index()) } } } })";
  for (const Flags& flags : {Flags{"--spirv-version=1.2"}, {"--features=f16", "--target=wgsl"}}) {
    EXPECT_THAT(refusal(kSource, flags),
                AllOf(HasSubstr("kernel.splash:2:60: error:"), HasSubstr("the feature `subgroups`")));
  }
}

}  // namespace
}  // namespace spate::test
