#include <iterator>
#include <set>
#include <sstream>

#include <nlohmann/json.hpp>

#include "program.hpp"

namespace spate::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

using Bench = ProgramWithDevice;

const Words kTimedScale{"scale.splash", "ml/scale/generic/f32", "y=zeros:64", "factor=1"};

TEST_F(Bench, PrintsSharesOfTheCeilingsAndWritesATrace) {
  const std::string report =
      succeed(Words{"bench"} + kTimedScale + Words{"x=random:64", "n=64", "--flops", "64", "--trace", "trace.json"});
  EXPECT_THAT(report, AllOf(ContainsRegex("time +[0-9.]+ .*s \\(median of [0-9]+ runs"),
                            ContainsRegex("memory +[0-9.]+ .?B/s, [0-9.]+% of [0-9.]+ .B/s"),
                            ContainsRegex("f32 arithmetic +[0-9.]+ .?FLOP/s, [0-9.]+% of [0-9.]+ .FLOP/s")));
  EXPECT_THAT(read("trace.json"), AllOf(HasSubstr("ml/scale/generic/f32"), HasSubstr("32 x 1 x 1")));
}

TEST_F(Bench, AnyProgramCanBeTraced) {
  const Words words = Words{"run", "--backend", "vulkan"} + kTimedScale + Words{"x=zeros:64", "n=64", "--print", "y"};
  const auto slices = [&](const std::string& steps) {
    EXPECT_EQ(spate(words, {"SPATE_TRACE=trace.json", "SPATE_TRACE_STEPS=" + steps}).out, succeed(words));
    std::set<std::string> names;
    for (const auto& event : nlohmann::json::parse(read("trace.json") + "]")) {
      if (event["ph"] == "X" && event["dur"] > 0) names.insert(event["name"].get<std::string>());
    }
    return names;
  };
  EXPECT_THAT(slices("0"), testing::IsSupersetOf({"allocate", "compile", "prepare", "submit", "wait", "replay"}));
  EXPECT_THAT(slices("1"), testing::Contains("ml/scale/generic/f32"));
  EXPECT_THAT(spate(words, {"SPATE_TRACE=gone/trace.json"}).err, HasSubstr("gone/trace.json, which can't be written"));
}

TEST_F(Bench, RefusesWhatHasNoTime) {
  const Words words = Words{"bench"} + kTimedScale + Words{"x=random:64"};
  expect_refusal(words + Words{"n=64", "--backend", "cpu"}, 2, "its times mean nothing");
  expect_refusal(words + Words{"n=0"}, 1, "no workgroups to time");
  expect_refusal(words + Words{"n=64", "--flops", "-1"}, 2, "--flops must be a positive number");
}

TEST_F(Bench, RandomBuffersKeepToTheirRangeAndRepeat) {
  const Words words = Words{"run", "--backend", "cpu"} + kTimedScale + Words{"n=64", "--print", "y"};
  const std::string line = succeed(words + Words{"x=random:64:5:6"});
  std::istringstream text(line.substr(2));
  const std::set<double> numbers{std::istream_iterator<double>(text), {}};
  ASSERT_EQ(numbers.size(), 64);
  EXPECT_GE(*numbers.begin(), 5);
  EXPECT_LE(*numbers.rbegin(), 6);
  EXPECT_EQ(succeed(words + Words{"x=random:64:5:6"}), line);
  expect_refusal(words + Words{"x=random:64:5"}, 1, "random:N or random:N:LOW:HIGH");
  expect_refusal(words + Words{"x=random:64:6:5"}, 1, "LOW must be under HIGH");
}

}  // namespace
}  // namespace spate::test
