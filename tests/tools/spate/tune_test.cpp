#include "program.hpp"

namespace spate::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view kTunableSource = R"(
let skipped = 0
{
  twice: {
    dtype: ["f32", "f16"]
    workgroup_size: shader.tunable(8, 16, 64)
    y: shader.buffer_rw(T)
    n: shader.uniform(u32)
    guard: fn() { self.n % self.workgroup_size == 0 }
    grid: shader.grid(self.n / self.workgroup_size)
    main: fn() { if self.workgroup_size != skipped { self.y[global_id().x] *= 2 } }
  }
})";

class Tunings : public ProgramWithDevice {
 protected:
  Tunings() { write("twice.splash", kTunableSource); }

  Finished tune(const Words& words) const {
    return spate(Words{"tune", "--warm", "--seconds", "0.001"} + words, {"SPATE_TUNING_FILE=winners.tsv"});
  }
};

TEST_F(Tunings, EachHasItsFilesButAPackageHoldsOnlyTheDefaultsCode) {
  succeed({"compile", "twice.splash", "--kernel", "general/twice/generic/f16", "--target", "wgsl", "-o", "out",
           "--package", "a.spate"});
  EXPECT_EQ(files_in("out").size(), 6U);
  EXPECT_THAT(read("out/general.twice.generic.f16.workgroup_size-16.wgsl"), HasSubstr("@workgroup_size(16"));
  EXPECT_THAT(
      read("out/general.twice.generic.f16.workgroup_size-16.json"),
      AllOf(HasSubstr(R"("workgroup_size": 16)"), HasSubstr(R"("tuning_rank": 1)"), HasSubstr(R"("op": "remainder")")));
  EXPECT_THAT(read("a.spate"), AllOf(HasSubstr("@workgroup_size(8"), Not(HasSubstr("@workgroup_size(16"))));

  succeed({"compile", "twice.splash", "--no-kernel-files", "--package", "k.spate"});
  for (const char* input : {"twice.splash", "k.spate"}) {
    EXPECT_EQ(succeed({"run", input, "general/twice/generic/f32", "y=[1,2,3,4,5,6,7,8]", "n=8", "--print", "y"}),
              "y: 2 4 6 8 10 12 14 16\n");
    expect_refusal({"run", input, "general/twice/generic/f32/workgroup_size=16", "y=zeros:8", "n=8"}, 1,
                   "its guard doesn't hold for n=8");
  }
}

TEST_F(Tunings, WhatTheHostCantEvaluateIsAnError) {
  write("bad.splash", R"({ a: { x: shader.uniform(f32)  guard: fn() { self.x > 1.0 }  main: fn() {} }
                           b: { x: shader.uniform(f32)  tune_by: "x"  main: fn() {} } })");
  expect_refusal({"check", "bad.splash"}, 1, "a guard can't use a value of type f32");
  expect_refusal({"check", "bad.splash"}, 1, "`tune_by` names `x`, which is not an integer uniform");
}

TEST_F(Tunings, ASourceAndItsPackageShareTheirWinners) {
  succeed({"compile", "twice.splash", "--no-kernel-files", "--package", "k.spate"});
  for (const char* input : {"twice.splash", "k.spate"}) {
    const Finished finished = tune({input, "twice", "--dtype", "f32", "y=random:48", "n=48"});
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.out, AllOf(HasSubstr("size=8  (default)"), HasSubstr("size=16"), Not(HasSubstr("size=64")),
                                    HasSubstr("stored for n=64")));
    const std::string file = read("winners.tsv");
    EXPECT_THAT(file, AllOf(StartsWith("spate-tuning 1\n"),
                            HasSubstr("\tgeneral/twice/*/f32\tn=64\tgeneral/twice/generic/f32/")));
    EXPECT_EQ(std::ranges::count(file, '\n'), 2);
  }
}

TEST_F(Tunings, AVariantThatDisagreesIsAFault) {
  const Finished finished =
      tune({"twice.splash", "twice", "--dtype", "f32", "-D", "skipped=16", "y=random:16", "n=16"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, ContainsRegex("FAILED .*size=16: 16 of 16 elements of `y` differ"));
  EXPECT_THAT(read("winners.tsv"), HasSubstr("workgroup_size=8"));
}

TEST_F(Tunings, BadInputIsRefused) {
  expect_refusal({"tune", "twice.splash"}, 2, "name an operation");
  expect_refusal({"tune", "--groups", "1"}, 2, "--groups");
  expect_refusal({"tune", "twice.splash", "twice", "--backend", "cpu"}, 2, "its times mean nothing");
  expect_refusal({"tune", "twice.splash", "general/twice/generic/f32"}, 2, "give a kernel_name");
  expect_refusal({"tune", "twice.splash", "twize"}, 1, "did you mean `twice`?");
  expect_refusal({"tune", "twice.splash", "twice"}, 1, "comes in f16, f32; name one with --dtype");
  EXPECT_THAT(tune({"twice.splash", "twice", "--dtype", "f32", "y=zeros:8", "n=7"}).err,
              HasSubstr("its guard doesn't hold for n=7"));

  write("winners.tsv", "spate-tuning 9\n");
  const Finished finished = tune({"twice.splash", "twice", "--dtype", "f32", "y=zeros:16", "n=16"});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("winners.tsv is a tuning file of version 9"));
  EXPECT_EQ(read("winners.tsv"), "spate-tuning 9\n");
}

}  // namespace
}  // namespace spate::test
