#include "spate/runtime/tuning/tune.hpp"

#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/runtime/tuning/agreement.hpp"
#include "spate/tests/harness/backend_test.hpp"

namespace spate {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// Each adds 1 to y[0], but `first` with a tile of 3 adds 2.
constexpr std::string_view kSource = R"(
  let Step = {
    y: shader.buffer_rw(f32)  n: shader.uniform(u32)  grid: shader.grid(1)  guard: fn() { self.n >= self.tile }
    main: fn() { self.y[0] += if self.tile == 3 { 2.0 } else { 1.0 } }
  }
  { first: Step{ tile: shader.tunable(1, 2, 3) }  second: Step{ tile: shader.tunable(1, 2) } })";

Registry make_registry(std::vector<Winner> winners = {}, const std::string& source = std::string(kSource)) {
  Package package;
  for (const Kernel& kernel : test::compile_text("steps.splash", source)) package.kernels.push_back(kernel.compiled());
  Registry registry({.warn = [](const std::string&) {}, .winners = std::move(winners)});
  registry.add(std::move(package));
  return registry;
}

std::string id(const std::string& name, int tile) {
  return "general/" + name + "/generic/f32/tile=" + std::to_string(tile);
}

class Tuning : public test::BackendTest {
 protected:
  void step(const Launch& how, std::string_view name, uint32_t n) const {
    launch(how, "general", name, std::array<Argument, 2>{{{"y", y_}, {"n", n}}});
  }

  Recipe either(uint32_t n) const {
    return [this, n](const Launch& how) {
      launch_one_of(how, "job", {{"n", n}},
                    {{.name = "a", .record = [&](const Launch& inner) { step(inner, "first", n); }},
                     {.name = "b", .record = [&](const Launch& inner) { step(inner, "second", n); }}});
    };
  }

  /// A recording takes the sum of its kernels' costs.
  TuneResult tuned(const Recipe& record, const std::map<std::string, double>& costs) {
    y_ = upload<float>({10});
    Agreement agreement(device(), {{"y", y_}});
    const Workload work{"f32", record, [&] { agreement.reset(); }, [&] { agreement.check(); }};
    return tune(device(), make_registry(), work, [&](Recording& recording) {
      double sum = 0;
      for (const Kernel& kernel : recording.kernels()) sum += costs.at(kernel.info().id());
      return sum;
    });
  }

  std::string way_of(const Registry& registry, const Recipe& record) const {
    return list_ways(device(), registry, "f32", record)[0].name();
  }

  BufferOf<float> y_;
};
SPATE_ON_EVERY_BACKEND(Tuning);

TEST_P(Tuning, AWrongWayIsNeverTimedAndTheFastestRightOneWins) {
  const Recipe both = [&](const Launch& how) {
    step(how, "first", 64);
    step(how, "second", 64);
  };
  const TuneResult result =
      tuned(both, {{id("first", 1), 5}, {id("first", 2), 3}, {id("second", 1), 2}, {id("second", 2), 1}});
  ASSERT_EQ(result.attempts.size(), 4U);
  EXPECT_EQ(result.attempts[0].seconds, 7);
  EXPECT_EQ(result.attempts[2].error, "1 of 1 elements of `y` differ from the first way's: [0] is 13, not 12");
  EXPECT_EQ(result.attempts[result.best].seconds, 4);
  EXPECT_TRUE(result.has_errors());
  EXPECT_EQ(way_of(make_registry(result.winners), both), id("first", 2) + " + " + id("second", 2));
}

TEST_P(Tuning, AnImplementationIsJudgedByItsBestKernel) {
  const TuneResult result =
      tuned(either(2), {{id("first", 1), 5}, {id("first", 2), 4}, {id("second", 1), 9}, {id("second", 2), 3}});
  EXPECT_FALSE(result.has_errors());
  EXPECT_THAT(result.winners, ElementsAre(Field(&Winner::option, "job:b"), Field(&Winner::option, id("second", 2))));
  EXPECT_EQ(way_of(make_registry(result.winners), either(2)), "job:b + " + id("second", 2));
  EXPECT_EQ(way_of(make_registry(result.winners), either(64)), "job:a + " + id("first", 1));

  // A change to the loser's kernel may have made it the faster.
  std::string changed(kSource);
  changed.replace(changed.find("1, 2, 3"), 7, "1, 2, 4");
  EXPECT_EQ(way_of(make_registry(result.winners, changed), either(2)), "job:a + " + id("first", 1));
}

TEST_P(Tuning, TheDefaultStaysAgainstASmallGainAndOneOptionNeedsNoWinner) {
  const std::map<std::string, double> costs{{id("second", 1), 100}, {id("second", 2), 99}};
  EXPECT_THAT(tuned([&](const Launch& how) { step(how, "second", 8); }, costs).winners,
              ElementsAre(Field(&Winner::option, id("second", 1))));
  const TuneResult alone = tuned([&](const Launch& how) { step(how, "second", 1); }, costs);
  EXPECT_THAT(alone.winners, IsEmpty());
  EXPECT_EQ(to_text(alone), "   100.0 s  " + id("second", 1) + "  (default)  (winner)\n");
  EXPECT_THAT([&] { tuned([&](const Launch& how) { step(how, "second", 0); }, costs); },
              ThrowsMessage<Error>(HasSubstr("its guard doesn't hold for n=0")));
}

TEST_P(Tuning, ResultsAgreeWithinTheToleranceOfTheirOwnAndTheTypicalSize) {
  const auto agree = [](const std::vector<float>& other, double tolerance) {
    const auto y = upload<float>({3, -3, 0, NAN, INFINITY});
    Agreement agreement(device(), {{"y", y, Scalar::F32, tolerance}});
    agreement.check();
    device().write(y, std::as_bytes(std::span(other)));
    return !testing::Value([&] { agreement.check(); }, testing::Throws<Error>());
  };
  EXPECT_TRUE(agree({3.05F, -3, 0.02F, -NAN, INFINITY}, 0.01));
  EXPECT_FALSE(agree({3.07F, -3, 0, NAN, INFINITY}, 0.01));
  EXPECT_FALSE(agree({3, -3, 0.04F, NAN, INFINITY}, 0.01));
  EXPECT_FALSE(agree({NAN, -3, 0, NAN, INFINITY}, 0.01));
  EXPECT_FALSE(agree({3, -3, 0, 0, INFINITY}, 0.01));
  EXPECT_FALSE(agree({3, -3, 0, NAN, 1e38F}, 0.01));
  EXPECT_FALSE(agree({3, -3, -0.0F, NAN, INFINITY}, 0));
}

}  // namespace
}  // namespace spate
