#include <gmock/gmock.h>

#include "compiled.hpp"

namespace spate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<std::string>;

test::Compiled compiled(const std::string& fields, const dsl::Options& options = {}) {
  return {"k.splash",
          "let Base = { rows: shader.tunable(4, 2)  wide: shader.tunable(true, false)  main: fn() {} }\n{ k: Base{ " +
              fields + " } }",
          options};
}

/// What follows "general/k/generic/" in each id.
Words tunings(const std::string& fields, const dsl::Options& options = {}) {
  const test::Compiled result = compiled(fields, options);
  EXPECT_EQ(result.diagnostics.render(), "");
  Words tails;
  for (const std::string& id : result.ids()) tails.push_back(test::replaced(id, "general/k/generic/", ""));
  return tails;
}

TEST(Tunables, ExpandToEveryCombinationWithItsOwnConstants) {
  const std::string fields = "workgroup_size: self.rows * if self.wide { 8 } else { 1 }  tile_stages: self.rows";
  EXPECT_THAT(tunings(fields),
              ElementsAre("f32/rows=4,wide=1", "f32/rows=4,wide=0", "f32/rows=2,wide=1", "f32/rows=2,wide=0"));
  std::vector<std::array<uint32_t, 3>> found;
  for (const ir::ValidModule& kernel : compiled(fields).kernels) {
    found.push_back({kernel->attributes.tuning_rank, kernel->workgroup_size[0], kernel->tile_stages});
  }
  EXPECT_THAT(found,
              ElementsAre(ElementsAre(0, 32, 4), ElementsAre(1, 4, 4), ElementsAre(2, 16, 2), ElementsAre(3, 2, 2)));
}

TEST(Tunables, AListKeepsItsOwnWithTheDefaultFirst) {
  EXPECT_THAT(tunings("tunings: [{rows: 2}, {rows: 4, wide: true}, {rows: 2}]"),
              ElementsAre("f32/rows=4,wide=1", "f32/rows=2,wide=1"));
  EXPECT_THAT(tunings("tunings: [{rows: 2, wide: false}]  check: static_assert(self.rows == 2)"),
              ElementsAre("f32/rows=2,wide=0"));
}

TEST(Tunables, FollowOverridesAndTheDtype) {
  EXPECT_THAT(tunings("rows: 1  wide: false"), ElementsAre("f32"));
  EXPECT_THAT(
      tunings(
          R"(dtype: ["f32", "f16"]  wide: true  rows: if self.dtype == "f32" { 1 } else { shader.tunable(8u, 16u) })"),
      ElementsAre("f32", "f16/rows=8", "f16/rows=16"));
}

TEST(Tunables, ADefinePinsOneToAnyValue) {
  const dsl::Options seven{.defines = {{"rows", "7"}}};
  EXPECT_THAT(tunings("", seven), ElementsAre("f32/rows=7,wide=1", "f32/rows=7,wide=0"));
  EXPECT_THAT(tunings("tunings: [{rows: 2}, {rows: 4}]", seven), ElementsAre("f32/rows=7,wide=1"));
  EXPECT_EQ(compiled("workgroup_size: self.rows", seven).kernels.at(0)->workgroup_size[0], 7U);
  EXPECT_THAT(compiled("", {.defines = {{"rows", "big"}}}).diagnostics.render(),
              HasSubstr("`rows` takes integers, not \"big\""));
}

TEST(Guards, AnyOtherFieldOfThatNameIsOrdinary) {
  EXPECT_TRUE(compiled("guard: fn() { true }").kernels.at(0)->guard);
  EXPECT_FALSE(compiled("guard: 3").kernels.at(0)->guard);
  EXPECT_FALSE(compiled("guard: fn(i) { i < 3 }").kernels.at(0)->guard);
}

}  // namespace
}  // namespace spate
