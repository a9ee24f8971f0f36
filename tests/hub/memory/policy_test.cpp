#include "spate/hub/memory/policy.hpp"

#include <algorithm>

#include <gmock/gmock.h>

namespace spate::hub {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

/// A device of 10,000 MiB, so with a reserve of 1,000, whose clock moves only when it is told to. Sizes are in MiB.
class World : public testing::Test {
 protected:
  struct Model {
    std::string name;
    bool chat = true;
    bool busy = false;
    bool pinned = false;
    double last_use = 0;
    uint64_t weights = 1000;
    uint64_t cache = 500;  ///< Usually 500, and at least 100.
    uint64_t tower = 0;
  };

  Situation situation() const {
    Situation at{.now = Time(Seconds(now)), .total = 10000 * kMiB, .own = pooled * kMiB, .pooled = pooled * kMiB};
    for (const Model& model : models) {
      at.own += (model.weights + ((model.cache + block - 1) / block * block) + model.tower) * kMiB;
      at.tenants.push_back({model.name, model.chat, model.busy, model.pinned, Time(Seconds(model.last_use)),
                            (model.weights + model.cache + model.tower) * kMiB, excess(model.cache, 500) * kMiB,
                            excess(model.cache, 100) * kMiB, excess(500, model.cache) * kMiB, model.tower * kMiB});
    }
    at.free = excess(at.total, at.own + (others * kMiB));
    return at;
  }

  void leave_free(uint64_t free) { others = 10000 - free - (situation().own / kMiB); }

  std::string perform(const Action& action) {
    const auto model = std::ranges::find(models, action.tenant, &Model::name);
    const uint64_t size = action.bytes / kMiB;
    switch (action.measure) {
      case Measure::TrimPool: pooled = 0; return "trim";
      case Measure::Unload: models.erase(model); return "unload " + action.tenant;
      case Measure::GrowContext: model->cache += size; return fmt::format("grow {} {}", action.tenant, size);
      case Measure::DropTower: model->tower = 0; return "tower " + action.tenant;
      default: model->cache -= stuck ? 0 : size;
    }
    return fmt::format("{} {} {}", action.measure == Measure::DropCached ? "drop" : "shrink", action.tenant, size);
  }

  /// Measures now and every 250 ms for that long, and gives each action with its time.
  Lines pass(double seconds) {
    Lines done;
    for (const double end = now + seconds;; now += 0.25) {
      while (const auto action = policy.next(situation())) done.push_back(fmt::format("{}: {}", now, perform(*action)));
      if (now >= end) return done;
    }
  }

  Policy policy{{}};
  double now = 0;
  uint64_t others = 0;
  uint64_t pooled = 0;
  bool stuck = false;
  uint64_t block = 1;  ///< The allocator holds a cache in whole ones.
  std::vector<Model> models;
};

TEST_F(World, TheReserveIsATenthOr1536MiB) {
  EXPECT_EQ(policy.reserve(8000 * kMiB), 800 * kMiB);
  EXPECT_EQ(policy.reserve(80000 * kMiB), 1536 * kMiB);
  models = {{"a"}};
  others = 7000;
  EXPECT_EQ(policy.room(situation()), 500 * kMiB);
  EXPECT_EQ(Policy({.budget = 1700 * kMiB}).room(situation()), 200 * kMiB);
  Situation loading = situation();
  loading.promised = 600 * kMiB;
  EXPECT_EQ(policy.room_to_grow(loading), 0U);
}

TEST_F(World, ADipOfUnderFourSecondsIsNoPressure) {
  models = {{"a"}};
  for (int dip = 0; dip < 3; ++dip) {
    leave_free(999);
    EXPECT_THAT(pass(3.75), IsEmpty());
    leave_free(1000);
    EXPECT_THAT(pass(0.25), IsEmpty());
  }
}

TEST_F(World, AYieldTakesItsStepsInOrderAndTheChatModelTwelveSecondsLater) {
  models = {{.name = "chat", .last_use = -1, .cache = 700},
            {.name = "old chat", .last_use = -9, .weights = 50},
            {.name = "voice", .chat = false, .weights = 20, .cache = 100},
            {.name = "pinned", .pinned = true, .last_use = -20, .cache = 100}};
  pooled = 10;
  others = 10000;
  EXPECT_THAT(pass(30), ElementsAre("4: trim", "4: drop chat 200", "4: shrink old chat 400", "4: shrink chat 400",
                                    "4: unload old chat", "4: unload voice", "16: unload chat"));
}

TEST_F(World, ItStopsWhenEnoughIsFreeAndGrowsBackAfterAQuietMinuteWithRoom) {
  models = {{"a"}};
  leave_free(700);
  EXPECT_THAT(pass(10), ElementsAre("4: shrink a 300"));
  leave_free(1127);
  EXPECT_THAT(pass(90), IsEmpty());
  EXPECT_EQ(policy.room_to_grow(situation()), 0U);
  leave_free(1228);
  EXPECT_THAT(pass(10), ElementsAre("100: grow a 100"));

  policy.ask(situation(), 50 * kMiB, false);
  others = 0;
  EXPECT_THAT(pass(100), ElementsAre("110: shrink a 50", "170: grow a 250"));
}

TEST_F(World, ARequestActsAtOnceAndUnloadsAModelInUseOnlyIfItAllows) {
  models = {{.name = "a", .busy = true}};
  policy.ask(situation(), 1200 * kMiB, false);
  EXPECT_THAT(pass(20), ElementsAre("0: shrink a 400"));
  policy.ask(situation(), 200 * kMiB, true);
  EXPECT_THAT(pass(20), ElementsAre("32: unload a"));
  policy.ask(situation(), kMiB, true);
  EXPECT_FALSE(policy.has_last_resort(situation()));
  models = {{.name = "later", .cache = 100}};
  EXPECT_THAT(pass(20), IsEmpty());
}

TEST_F(World, PressureThatEndsOrMayNotUnloadSparesTheChatModel) {
  models = {{"a"}};
  leave_free(0);
  EXPECT_THAT(pass(15.75), ElementsAre("4: shrink a 400"));
  leave_free(1000);
  EXPECT_THAT(pass(30), IsEmpty());
  policy = Policy({.unload_chat = false});
  leave_free(0);
  EXPECT_THAT(pass(100), IsEmpty());
}

TEST_F(World, ATowerGoesBeforeAnyContextShrinksOrAnyModelIsUnloaded) {
  models = {{.name = "old", .last_use = -1}, {.name = "seeing", .cache = 600, .tower = 300}};
  leave_free(1000);
  EXPECT_THAT(policy.admit(situation(), 400 * kMiB).value(),
              ElementsAre(Action{Measure::DropCached, Cause::Admission, "seeing", 100 * kMiB},
                          Action{Measure::DropTower, Cause::Admission, "seeing", 300 * kMiB}));
  policy.ask(situation(), 450 * kMiB, false);
  EXPECT_THAT(pass(1), ElementsAre("0: drop seeing 100", "0: tower seeing", "0: shrink old 50"));
}

TEST_F(World, AFailedAllocationYieldsAtOnce) {
  models = {{"a"}};
  pooled = 28;
  policy.note_failed_allocation(situation());
  EXPECT_THAT(pass(20), ElementsAre("0: trim", "0: shrink a 100"));
}

TEST_F(World, AStepThatFreesNothingIsPassedOver) {
  models = {{.name = "old", .last_use = -1}, {"new"}};
  stuck = true;
  policy.ask(situation(), 100 * kMiB, false);
  EXPECT_THAT(pass(0), ElementsAre("0: shrink old 100", "0: shrink new 100", "0: unload old"));
}

TEST_F(World, AContextShrinksUntilTheAllocatorLetsGoBeforeAnythingIsUnloaded) {
  models = {{"chat"}, {.name = "voice", .chat = false, .cache = 100}};
  block = 20;
  policy.ask(situation(), 3 * kMiB, false);
  EXPECT_THAT(pass(0), ElementsAre("0: shrink chat 3", "0: shrink chat 3", "0: shrink chat 6", "0: shrink chat 12"));
  // What did reach the driver isn't asked for again.
  policy.ask(situation(), 201 * kMiB, false);
  EXPECT_THAT(pass(0), ElementsAre("0: shrink chat 201", "0: shrink chat 1", "0: shrink chat 2", "0: shrink chat 4",
                                   "0: shrink chat 8"));
}

TEST_F(World, ALoadEvictsIdleModelsLeastRecentFirstOrNoneIfThatIsNotEnough) {
  models = {{.name = "recent", .last_use = -1},
            {.name = "old", .last_use = -5},
            {.name = "busy", .busy = true, .last_use = -9},
            {.name = "pinned", .pinned = true, .last_use = -9}};
  const auto evicted = [&](uint64_t need) {
    const auto actions = policy.admit(situation(), need * kMiB);
    Lines names{actions ? "fits" : "refused"};
    for (const Action& action : actions.value_or(std::vector<Action>())) names.push_back(action.tenant);
    return names;
  };
  EXPECT_THAT(evicted(3000), ElementsAre("fits"));
  EXPECT_THAT(evicted(3001), ElementsAre("fits", "old"));
  EXPECT_THAT(evicted(6000), ElementsAre("fits", "old", "recent"));
  EXPECT_THAT(evicted(6800), ElementsAre("fits", "old", "recent", "busy", "pinned"));
  EXPECT_THAT(evicted(6801), ElementsAre("refused"));
  models[3].cache = 900;
  EXPECT_THAT(evicted(3000), ElementsAre("fits", "pinned"));
  leave_free(0);
  EXPECT_THAT(evicted(3201), ElementsAre("refused"));
}

TEST_F(World, AnUnusedModelGoesAfterAQuarterOfAnHour) {
  models = {{"a"}, {.name = "busy", .busy = true}, {.name = "pinned", .pinned = true}};
  EXPECT_THAT(pass(2000), ElementsAre("900: unload a"));
  EXPECT_FALSE(policy.is_holding_back());
}

}  // namespace
}  // namespace spate::hub
