#include <cmath>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "spate/compiler/base/error.hpp"
#include "spate/runtime/measure/report.hpp"
#include "spate/runtime/measure/tensor.hpp"
#include "spate/runtime/measure/timer.hpp"
#include "spate/tests/harness/backend_test.hpp"

namespace spate::test {
namespace {

using testing::ElementsAre;

using Measuring = BackendTest;
SPATE_ON_EVERY_BACKEND(Measuring);

Kernel counter(const std::string& name) {
  return compile_splash("{ " + name + R"(: {
      y: shader.buffer_rw(u32)  n: shader.uniform(u32)  workgroup_size: 1  grid: shader.grid(self.n)
      main: fn() { self.y[group_id().x] += 1 }
  } })");
}

TEST_P(Measuring, TheHostKnowsEveryElementOfATensor) {
  const Tensor tensor = Tensor::random(device(), Scalar::F16, 600'001, 7, 2, 3);
  tensor.fill();
  const std::vector<Half> held = device().download(tensor.as<Half>());
  for (uint64_t i = 0; i < held.size(); i += 997) {
    ASSERT_EQ(held[i].value(), tensor[i]) << i;
    ASSERT_THAT(tensor[i], testing::AllOf(testing::Ge(2), testing::Le(3)));
  }
  EXPECT_THAT(tensor.read(std::vector<uint64_t>{600'000, 1}), ElementsAre(held.back().value(), held[1].value()));
  EXPECT_THROW(tensor[600'001], Error);
}

TEST_P(Measuring, ATimerReplaysAsOftenAsItIsTold) {
  const auto y = output_from<uint32_t>({0});
  Recorder recorder(device());
  recorder.dispatch(counter("count"), {{"y", y}, {"n", 1U}});
  Recording recording = recorder.finish();
  const Timing timing = Timer(device(), {.warm_ups = 2, .least_runs = 3, .most_runs = 3}).time(recording);
  EXPECT_THAT(y.read(), ElementsAre(5));
  EXPECT_EQ(timing.runs, 3);
  EXPECT_LE(timing.least, timing.median);
  EXPECT_LE(timing.median, timing.most);
  EXPECT_THROW(Timer(device(), {.least_runs = 0}), Error);
}

TEST_P(Measuring, AProfileDoesTheWorkOnceAndNamesEachStep) {
  const auto y = output_from<uint32_t>({9, 9, 9, 9});
  Recorder recorder(device());
  const Dynamic<uint32_t> n = recorder.dynamic(1U);
  recorder.zero(y.slice(0, 2));
  recorder.dispatch(counter("idle"), {{"y", y}, {"n", 0U}});
  recorder.dispatch(counter("first"), {{"y", y}, {"n", n}});
  recorder.copy(y.slice(0, 1), y.slice(3, 1));
  recorder.dispatch(counter("second"), {{"y", y}, {"n", 4U}});
  recorder.read(y);
  Recording recording = recorder.finish();
  recording.set(n, 3);
  const std::vector<StepTime> steps = recording.profile();
  EXPECT_THAT(y.read(), ElementsAre(2, 2, 11, 2));

  std::vector<std::string> names;
  double end = 0;
  for (const StepTime& step : steps) {
    names.emplace_back(step.kernel ? step.kernel->info().attributes.kernel_name : step.action);
    EXPECT_EQ(step.start, end);
    end += step.seconds;
  }
  ASSERT_THAT(names, ElementsAre("zero", "first", "copy", "second", "read"));
  EXPECT_THAT(steps[1].groups, ElementsAre(3, 1, 1));
  EXPECT_EQ(steps[1].bytes, 16);
  EXPECT_EQ(steps[2].bytes, 4);
}

std::vector<StepTime> example_profile() {
  const Kernel kernel = counter("count");
  return {{.action = "zero", .bytes = 8, .start = 0, .seconds = 2.5e-6},
          {.kernel = kernel, .action = "dispatch", .groups = {3, 2, 1}, .start = 2.5e-6, .seconds = 5e-6},
          {.kernel = kernel, .action = "dispatch", .groups = {1, 1, 1}, .start = 7.5e-6, .seconds = 2.5e-6}};
}

TEST(Reports, ATraceHasACompleteEventInMicrosecondsForEachStep) {
  const std::vector<StepTime> steps = example_profile();
  const auto trace = nlohmann::json::parse(perfetto_trace(steps, {.name = "a \"quoted\" GPU"}));
  const auto& events = trace.at("traceEvents");
  ASSERT_EQ(events.size(), 5);
  EXPECT_EQ(events[0],
            R"({"ph": "M", "name": "process_name", "pid": 1, "tid": 1, "args": {"name": "a \"quoted\" GPU"}})"_json);
  auto expected = R"({"ph": "X", "cat": "dispatch", "pid": 1, "tid": 1, "ts": 2.5, "dur": 5,
                      "args": {"bytes": 0, "workgroups": "3 x 2 x 1", "workgroup_size": "1 x 1 x 1"}})"_json;
  expected["name"] = steps[1].kernel->info().id();
  EXPECT_EQ(events[3], expected);
}

TEST(Reports, ASummaryPutsTheCostliestFirst) {
  const std::vector<StepTime> steps = example_profile();
  EXPECT_EQ(summarise_profile(steps),
            "  7.500 µs   75.0%      2 x " + steps[1].kernel->info().id() + "\n  2.500 µs   25.0%      1 x zero\n");
}

TEST(Reports, QuantitiesHaveFourDigits) {
  EXPECT_EQ(format_quantity(2.56e12, "B/s"), "2.560 TB/s");
  EXPECT_EQ(format_quantity(999.96e-6, "s"), "1.000 ms");
  EXPECT_EQ(format_quantity(0, "s"), "0 s");
}

}  // namespace
}  // namespace spate::test
