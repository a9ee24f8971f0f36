#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tools/bench/kernels/frame/candidates.hpp"
#include "spate/tools/bench/kernels/frame/measurement.hpp"
#include "spate/tools/bench/kernels/frame/tuning.hpp"

namespace spate::bench {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The lazy variant never writes the last element, and the best one is right only for FACTOR 2.
constexpr const char* kSource = R"(
let FACTOR = 2
let base = {
    domain: "test"  kernel_name: "double"  dtype: ["f32", "f16"]  workgroup_size: 1
    x: shader.buffer(T)  y: shader.buffer_rw(T)  n: shader.uniform(u32)
}
{
    best: { ..base  variant: "best"  preference: 1  main: fn() { for i in 0..self.n { self.y[i] = FACTOR * self.x[i] } } }
    lazy: { ..base  variant: "lazy"  main: fn() { for i in 0..self.n - 1 { self.y[i] = 2 * self.x[i] } } }
})";

void prepare_double(Case& c) {
  const uint32_t n = c.size("n") * c.size("times", 1);
  const Tensor x = c.random(c.scalar(), n);
  const Tensor y = c.output(c.scalar(), n);
  c.record = [=](Launch how) {
    how.groups = Groups{1, 1, 1};
    launch(how, "test", "double", std::vector<Argument>{{"x", x}, {"y", y}, {"n", n}});
  };
  c.expect(y, [=](uint64_t i) { return 2 * x[i]; }, {});
}

const std::vector<Benchmark> kBenchmarks{
    {.name = "double", .dtypes = {"f32", "f16"}, .shapes = {"n=101 times=1", "n=3"}, .prepare = prepare_double}};

Package library() { return driver::compile_text("double.splash", kSource, {.targets = {}}).take_or_fail(); }

/// A line for each measurement.
std::vector<std::string> outcomes(const std::string& job, const MeasureOptions& options, Package package = library()) {
  Registry registry;
  registry.add(std::move(package));
  std::vector<std::string> lines;
  measure(std::vector{parse_job(kBenchmarks, job)}, Device::shared(Backend::Cpu), registry, options,
          [&](const Measurement& measurement) { lines.push_back(to_json(measurement)); });
  return lines;
}

std::vector<std::string> titles(const Selection& selection) {
  std::vector<std::string> lines;
  for (const Job& job : select_jobs(kBenchmarks, selection)) lines.push_back(job.dtype + " " + job.shape());
  return lines;
}

const auto kTimed = HasSubstr(R"("seconds":)");

TEST(Frame, SelectsShapesAndDtypes) {
  EXPECT_THAT(titles({}), ElementsAre("f32 n=101 times=1", "f16 n=101 times=1", "f32 n=3", "f16 n=3"));
  EXPECT_THAT(titles({.dtypes = {"f16"}, .first_shape = true}), ElementsAre("f16 n=101 times=1"));
  EXPECT_THAT(titles({.dtypes = {"f32"}, .shapes = {"times=2"}}), ElementsAre("f32 n=101 times=2"));
  EXPECT_THAT([] { titles({.names = {"triple"}}); }, ThrowsMessage<Error>(HasSubstr("there are double")));
  EXPECT_THAT([] { titles({.dtypes = {"u8"}}); }, ThrowsMessage<Error>(HasSubstr("comes in u8")));
  EXPECT_THAT([] { titles({.shapes = {"n=-1"}}); }, ThrowsMessage<Error>(HasSubstr("\"n=-1\"")));
}

TEST(Frame, TimesOnlyWhatIsRight) {
  const auto best = AllOf(HasSubstr("/best/"), HasSubstr(R"("bytes":404.0)"), kTimed);
  EXPECT_THAT(outcomes("double f16 n=101", {}), ElementsAre(best));
  EXPECT_THAT(outcomes("double f16 n=101", {.all_ways = true}),
              ElementsAre(best, AllOf(HasSubstr("/lazy/"), HasSubstr("element 100 is"), Not(kTimed))));
  EXPECT_THAT(outcomes("double f32 n=3", {.check_only = true}),
              ElementsAre(AllOf(Not(HasSubstr("error")), Not(kTimed))));
}

TEST(Frame, StoresARightWayAsTheWinnerAndGoesOnAfterAFault) {
  const test::ScratchFolder folder;
  const TuneOptions options{.store = {.file = folder.path() / "tuning.tsv"}};
  Registry registry;
  registry.add(library());
  const std::vector jobs{parse_job(kBenchmarks, "double f32 m=4"), parse_job(kBenchmarks, "double f16 n=101")};
  std::string text;
  EXPECT_FALSE(
      tune_jobs(jobs, Device::shared(Backend::Cpu), registry, options, [&](const std::string& more) { text += more; }));
  EXPECT_THAT(text, AllOf(HasSubstr("the shape must give `n`"), HasSubstr("FAILED  test/double/lazy/f16")));
  EXPECT_THAT(stored_winners(options.store),
              ElementsAre(AllOf(testing::Field(&Winner::shape, "n=~128"),
                                testing::Field(&Winner::option, "test/double/best/f16"))));
}

TEST(Frame, ReportsAShapeThatDoesNotSuit) {
  EXPECT_THAT(outcomes("double f32 n=3 m=4", {}), ElementsAre(HasSubstr("double has no size `m`")));
  EXPECT_THAT(outcomes("double f32 times=4", {}), ElementsAre(HasSubstr("the shape must give `n`")));
}

TEST(Frame, ACandidateReplacesTheLibrarysKernel) {
  const test::ScratchFolder folder;
  folder.write("candidate.splash", kSource);
  const Package package =
      with_candidates(library(), {folder.path() / "candidate.splash"}, {.defines = {{"FACTOR", "3"}}});
  EXPECT_EQ(package.kernels.size(), library().kernels.size());
  EXPECT_THAT(outcomes("double f32 n=3", {}, package), ElementsAre(HasSubstr("3 of 3 samples")));
}

}  // namespace
}  // namespace spate::bench
