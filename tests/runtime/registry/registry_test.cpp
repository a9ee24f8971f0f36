#include "spate/runtime/registry/registry.hpp"

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/runtime/core/device_info.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const DeviceInfo kGpu{.backend = Backend::Vulkan,
                      .name = "Card",
                      .kind = DeviceKind::Gpu,
                      .smallest_subgroup = 8,
                      .largest_subgroup = 16,
                      .workgroup_bytes = 1000,
                      .workgroup_invocations = 256,
                      .workgroup_size = {256, 256, 64},
                      .buffers = 4};

/// A variant of ml/scale, with attributes as a source would give them.
CompiledKernel variant(const std::string& name, const std::map<std::string, std::string>& attributes = {},
                       const Requirements& needs = {}, const Groups& workgroup = {1, 1, 1}) {
  CompiledKernel kernel{
      .info = {.attributes = {.kernel_name = "scale", .domain = "ml", .variant = name, .dtype = "f32"},
               .workgroup_size = workgroup},
      .programs = {{.target = Target::Spirv, .requirements = needs}}};
  for (const auto& [attribute, value] : attributes) kernel.info.attributes.set(attribute, value);
  return kernel;
}

Requirements needing(Feature feature) {
  Requirements needs;
  needs.features.add(feature);
  return needs;
}

TEST(Registry, EachRulePicksItsWinnerAndSaysWhyTheOtherLost) {
  struct Case {
    CompiledKernel winner;
    CompiledKernel loser;
    std::string reason;
    Query query;
  };
  const std::vector<Case> cases{
      {variant("b"), variant("a", {{"domain", "audio"}}), "its domain is audio, not ml", {.domain = "ml"}},
      {variant("b"), variant("a", {{"dtype", "f16"}}), "its dtype is f16, not f32", {.dtype = "f32"}},
      {variant("b", {{"status", "experimental"}, {"requires", "cpu"}}),
       variant("a"),
       "its variant is a, not b",
       {.variant = "b"}},
      {variant("b"), variant("a", {{"status", "experimental"}}), "neither named nor opted in to"},
      {variant("b", {{"status", "experimental"}}),
       variant("a", {{"preference", "9"}}),
       "it is stable, and ml/scale/b/f32 is experimental",
       {.allow_experimental = true}},
      {variant("b"), variant("a", {{"status", "deprecated"}, {"preference", "9"}}), "it is deprecated"},
      {variant("b", {{"preference", "2"}}), variant("a", {{"requires", "gpu"}}),
       "its preference is 0, and that of ml/scale/b/f32 is 2"},
      {variant("b", {{"requires", "gpu"}}), variant("a"), "ml/scale/b/f32 is written for this device"},
      {variant("b", {{"requires", "spirv"}}), variant("a"), "is written for this device"},
      {variant("a"), variant("b"), "it ties with ml/scale/a/f32"},
      {variant("b"), variant("a", {{"requires", "cpu"}}), "it is for a cpu, and the device is a gpu"},
      {variant("b"), variant("a", {{"requires", "cuda"}}), "it is written for cuda, and vulkan runs spirv"},
      {variant("b"), variant("a", {{"requires", "subgroup_size=32"}}), "subgroups of 32, and the device has 8 to 16"},
      {variant("b"), variant("a", {{"requires", "matrix_units"}}), "it is for matrix units, and the device has none"},
      {variant("b"), variant("a", {}, needing(Feature::F16)), "the feature f16, which Card lacks"},
      {variant("b", {}, {.workgroup_bytes = 1000}), variant("a", {}, {.workgroup_bytes = 1001}),
       "1001 bytes of workgroup memory, and Card has 1000"},
      {variant("b", {}, {.buffers = 4}), variant("a", {}, {.buffers = 5}), "5 buffers in a dispatch, and Card has 4"},
      {variant("b"), variant("a", {}, {}, {32, 16, 1}), "512 invocations in a workgroup, and Card has 256"},
      {variant("b"), variant("a", {}, {}, {1, 1, 128}), "1 x 1 x 128, and Card has at most 256 x 256 x 64"},
  };
  for (Case test : cases) {
    SCOPED_TRACE(test.reason);
    test.query.kernel_name = "scale";
    Registry registry;
    registry.add({{test.loser, test.winner}});
    const Choice choice = registry.explain(test.query, kGpu);
    ASSERT_EQ(choice.candidates.size(), 2U);
    ASSERT_NE(choice.winner(), nullptr);
    EXPECT_EQ(choice.winner()->info().id(), test.winner.info.id());
    EXPECT_THAT(choice.candidates[1].reason, HasSubstr(test.reason));
    EXPECT_EQ(registry.select(test.query, kGpu).info().id(), test.winner.info.id());
  }
}

TEST(Registry, ALaterPackageWinsATieButNotAgainstAPreference) {
  const test::ScratchFolder folder;
  Registry registry;
  registry.add({{variant("a", {{"requires", "gpu"}})}});
  registry.add_file(folder.write("more.spate", encode_package({{variant("a", {}, {.buffers = 3})}})));
  EXPECT_EQ(registry.select({}, kGpu).compiled().programs[0].requirements.buffers, 3U);
  EXPECT_THAT(registry.explain({}, kGpu).candidates[1].reason, HasSubstr("from a later package"));

  registry.add({{variant("z", {{"preference", "-1"}})}});
  EXPECT_EQ(registry.select({}, kGpu).info().attributes.variant, "a");
  EXPECT_EQ(registry.kernels().size(), 3U);
  EXPECT_THAT(registry.selected_ids(), ElementsAre("ml/scale/a/f32"));
  EXPECT_THAT([&] { registry.add_file(folder.write("bad.spate", "text")); },
              ThrowsMessage<Error>(HasSubstr("bad.spate")));
}

TEST(Registry, AKernelForMatrixUnitsWinsOnlyWhereItsCodeUsesThem) {
  DeviceInfo device = kGpu;
  device.matrices.units = MatrixUnits::CooperativeMatrix;
  Registry registry;
  registry.add({{variant("a"), variant("b", {{"requires", "matrix_units"}})}});
  EXPECT_THAT(registry.explain({}, device).candidates[1].reason, HasSubstr("(coopmat) can't do its products"));
  EXPECT_EQ(registry.select({.variant = "b"}, kGpu).info().attributes.variant, "b");

  registry = Registry();
  registry.add(
      {{variant("a"), variant("b", {{"requires", "matrix_units"}}, {.matrix_units = MatrixUnits::CooperativeMatrix})}});
  EXPECT_EQ(registry.select({}, device).info().attributes.variant, "b");
}

TEST(Registry, OptionsOptInForEveryQuery) {
  Registry registry({.allow_experimental = true});
  registry.add({{variant("a"), variant("b", {{"status", "experimental"}})}});
  EXPECT_EQ(registry.select({.kernel_name = "scale"}, kGpu).info().attributes.variant, "b");
}

TEST(Registry, ADeprecatedKernelIsTheLastResortAndWarnsOnce) {
  std::vector<std::string> warnings;
  Registry registry({.warn = [&](const std::string& message) { warnings.push_back(message); }});
  registry.add({{variant("new", {}, {.buffers = 9}), variant("old", {{"status", "deprecated"}})}});
  for (int i = 0; i < 2; ++i) EXPECT_EQ(registry.select({}, kGpu).info().attributes.variant, "old");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("ml/scale/old/f32 is deprecated")));
}

TEST(Registry, AMissIsExplained) {
  Registry registry;
  EXPECT_THAT([&] { registry.select({}, kGpu); }, ThrowsMessage<Error>(HasSubstr("the registry is empty")));
  registry.add({{variant("a", {{"dtype", "f16"}}), variant("b", {}, {.buffers = 9})}});
  const Query query{.domain = "ml", .kernel_name = "scale", .dtype = "f32"};
  EXPECT_EQ(registry.explain(query, kGpu).winner(), nullptr);
  EXPECT_THAT([&] { registry.select(query, kGpu); },
              ThrowsMessage<Error>("no kernel fits ml/scale/*/f32 on vulkan (Card):\n"
                                   "  ml/scale/a/f16: its dtype is f16, not f32\n"
                                   "  ml/scale/b/f32: it needs 9 buffers in a dispatch, and Card has 4"));
  EXPECT_THAT([&] { registry.select({.kernel_name = "scael"}, kGpu); },
              ThrowsMessage<Error>(HasSubstr("none is named 'scael'; did you mean 'scale'?")));
  EXPECT_TRUE(registry.selected_ids().empty());
}

TEST(Registry, ASubgroupSizeIsEmulatedOnlyWhereThatIsSound) {
  const auto shuffling = [](const std::string& condition) {
    return test::compile_splash("{ k: { workgroup_size: 64  y: shader.buffer_rw(u32)  main: fn() { if " + condition +
                                " { self.y[local_index()] = subgroup_shuffle_xor(local_index(), 16) } } } }");
  };
  DeviceInfo device = kGpu;
  device.features.add(Feature::Subgroups);
  device.features.add(Feature::DeviceAddresses);
  EXPECT_EQ(misfit(shuffling("group_id().x == 0"), device), std::nullopt);

  const Kernel divergent = shuffling("self.y[local_index()] == 0");
  EXPECT_THAT(misfit(divergent, device).value_or(""), AllOf(HasSubstr("32"), HasSubstr("16")));
  device.largest_subgroup = 32;
  EXPECT_EQ(misfit(divergent, device), std::nullopt);
}

using Launches = test::BackendTest;
SPATE_ON_EVERY_BACKEND(Launches);

TEST_P(Launches, SelectThenRecord) {
  Package package;
  for (const Kernel& kernel : test::compile_text("fill.splash", R"(
      let fill = { kernel_name: "fill"  y: shader.buffer_rw(u32)  main: fn() { self.y[0] = self.value } }
      { plain: fill{ value: 1 }  better: fill{ variant: "better"  preference: 1  value: 2 }  other: fill{ dtype: "q8"  value: 3 } })")) {
    package.kernels.push_back(kernel.compiled());
  }
  Registry registry;
  registry.add(package);

  const auto y = output<uint32_t>(3);
  Recorder recorder(device());
  const auto fill = [&](uint64_t index, const std::string& dtype, const std::string& name) {
    const std::array arguments{Argument{"y", y.slice(index, 1)}};
    launch({recorder, registry, dtype, name, Groups{1, 1, 1}}, "general", "fill", arguments);
  };
  fill(0, "u32", "");
  fill(1, "u32", "generic");
  fill(2, "", "better");
  EXPECT_THAT([&] { fill(0, "", ""); }, ThrowsMessage<Error>(HasSubstr("general/fill comes in q8, u32")));
  recorder.finish().run();
  EXPECT_THAT(y.read(), ElementsAre(2, 1, 2));
}

}  // namespace
}  // namespace spate
