#include "spate/runtime/registry/ways.hpp"

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/runtime/registry/steering.hpp"
#include "spate/tests/harness/backend_test.hpp"

namespace spate {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// Each kernel writes its own number.
constexpr std::string_view kSource = R"(
  let Mark = {
    kernel_name: "mark"  tune_by: "n"  grid: shader.grid(1)
    y: shader.buffer_rw(u32)  n: shader.uniform(u32)  seed: shader.uniform(i32)
    main: fn() { self.y[0] = self.width }
  }
  {
    plain: Mark{ width: 1 }
    wide: Mark{
      variant: "wide"  preference: 1  width: shader.tunable(8, 4, 2)
      guard: fn() { self.n % self.width == 0 && self.seed > -5 }
    }
    huge: Mark{ kernel_name: "huge"  width: shader.tunable(65536, 2)  workgroup_size: self.width }
  })";

const std::string kPlain = "general/mark/generic/u32";
std::string wide(int width) { return "general/mark/wide/u32/width=" + std::to_string(width); }

Registry make_registry(RegistryOptions options = {}) {
  static const std::vector<Kernel> kernels = test::compile_text("mark.splash", std::string(kSource));
  Package package;
  for (const Kernel& kernel : kernels) package.kernels.push_back(kernel.compiled());
  Registry registry(std::move(options));
  registry.add(decode_package(encode_package(package), "marks"));
  return registry;
}

class Ways : public test::BackendTest {
 protected:
  void mark(const Launch& how, const Uniform<uint32_t>& n, int32_t seed = 0, std::string_view name = "mark") const {
    launch(how, "general", name, std::array<Argument, 3>{{{"y", y_}, {"n", n.value()}, {"seed", seed}}});
  }
  uint32_t result(Recording recording) const {
    recording.run();
    return device().download(y_)[0];
  }
  uint32_t marked(const Registry& registry, uint32_t n, int32_t seed = 0, std::string_view name = "mark") const {
    Recorder recorder(device());
    mark({recorder, registry}, n, seed, name);
    return result(recorder.finish());
  }
  /// With an implementation for each of the two operations.
  Recipe recipe(uint32_t n) const {
    return [this, n](const Launch& how) {
      launch_one_of(how, "job", {{"n", n}},
                    {{.name = "whole", .record = [&](const Launch& inner) { mark(inner, n); }},
                     {.name = "other", .applies = n % 2 == 0, .favoured = n > 100, .record = [&](const Launch& inner) {
                        mark(inner, n, 0, "huge");
                      }}});
    };
  }
  Winner winner(const std::string& subject, const std::string& shape, const std::string& usual,
                const std::string& option) const {
    const std::vector<std::string> operations{"general/mark/*/u32"};
    return {device_key(device().info()),  device().info().driver, subject, shape, usual, option, operations,
            registry_.hash_of(operations)};
  }

  Registry registry_ = make_registry();
  BufferOf<uint32_t> y_;

  void SetUp() override {
    BackendTest::SetUp();
    if (!IsSkipped() && !HasFailure()) y_ = device().allocate<uint32_t>(1);
  }
};
SPATE_ON_EVERY_BACKEND(Ways);

TEST_P(Ways, TheFirstTuningThatFitsAndWhoseGuardHoldsWins) {
  EXPECT_EQ(marked(registry_, 16), 8U);
  EXPECT_EQ(marked(registry_, 12), 4U);
  EXPECT_EQ(marked(registry_, 7), 1U);
  EXPECT_EQ(marked(registry_, 16, -4), 8U);
  EXPECT_EQ(marked(registry_, 16, -5), 1U);
  if (backend() != Backend::Cpu) {
    EXPECT_EQ(marked(registry_, 16, 0, "huge"), 2U);
  }
}

TEST_P(Ways, AFailedGuardIsExplained) {
  Recorder recorder(device());
  EXPECT_THAT([&] { mark({recorder, registry_, "u32", "wide"}, 7U); },
              ThrowsMessage<Error>(
                  AllOf(HasSubstr("no kernel fits"), HasSubstr(wide(2) + ": its guard doesn't hold for n=7, seed=0"))));
  const Kernel kernel = registry_.select({.kernel_name = "mark"}, device().info());
  EXPECT_THAT(([&] { recorder.dispatch(kernel, {{"y", y_}, {"n", 4U}, {"seed", -1}}); }),
              ThrowsMessage<Error>(wide(8) + ": its guard doesn't hold for n=4, seed=-1"));
  EXPECT_EQ(recorder.finish().stats().dispatches, 0U);
}

TEST_P(Ways, AGuardOnADynamicUniformIsALastResortAndIsCheckedAtEachReplay) {
  Recorder recorder(device());
  mark({recorder, registry_}, recorder.dynamic(16U));
  EXPECT_EQ(result(recorder.finish()), 1U);

  const Dynamic<uint32_t> n = recorder.dynamic(16U);
  mark({recorder, registry_, "u32", "wide"}, n);
  Recording recording = recorder.finish();
  recording.run();
  recording.set(n, 17);
  EXPECT_THAT([&] { recording.run(); }, ThrowsMessage<Error>(HasSubstr("its guard doesn't hold for n=17")));
  recording.set(n, 24);
  EXPECT_EQ(result(std::move(recording)), 8U);
}

TEST_P(Ways, EachLegalOneIsTakenOnce) {
  std::vector<uint32_t> results;
  for_each_way(device(), registry_, "u32", [&](const Launch& how, const Way& /*way*/) {
    mark(how, 12U);
    results.push_back(result(how.recorder.finish()));
  });
  EXPECT_THAT(results, ElementsAre(4, 2, 1));

  const std::vector<Way> ways = list_ways(device(), registry_, "u32", recipe(6));
  ASSERT_GE(ways.size(), 3U);
  EXPECT_THAT(ways[0].preferred, IsEmpty());
  EXPECT_EQ(ways[0].name(), "job:whole + " + wide(2));
  EXPECT_THAT(ways[1].taken, ElementsAre("job:other", HasSubstr("general/huge/")));
  EXPECT_THAT(ways[2].taken, ElementsAre("job:whole", kPlain));
  EXPECT_EQ(result(record_way(device(), registry_, "u32", ways[2], recipe(6))), 1U);
  EXPECT_EQ(list_ways(device(), registry_, "u32", recipe(7)).size(), 1U);
}

TEST_P(Ways, AnImplementationIsNamedOrFavouredOrFirst) {
  EXPECT_EQ(list_ways(device(), registry_, "u32", recipe(200))[0].taken[0], "job:other");
  EXPECT_EQ(list_ways(device(), registry_, "u32", recipe(201))[0].taken[0], "job:whole");
  Recorder recorder(device());
  recipe(200)({recorder, registry_, "u32", "whole"});
  EXPECT_EQ(result(recorder.finish()), 8U);
  EXPECT_THAT([&] { recipe(7)({recorder, registry_, "u32", "other"}); },
              ThrowsMessage<Error>("job: the implementation other doesn't apply to n=7"));
  EXPECT_THAT([&] { launch_one_of({recorder, registry_}, "job", {{"n", 3}}, {{.name = "no", .applies = false}}); },
              ThrowsMessage<Error>("job: no implementation applies to n=3"));
}

TEST_P(Ways, AWinnerServesItsClassAndTheNextButNeverAgainstItsGuard) {
  const Registry tuned = make_registry({.winners = {winner("general/mark/*/u32", "n=64", wide(8), wide(2)),
                                                    winner("general/mark/*/u32", "n=128", wide(8), kPlain),
                                                    winner("general/mark/*/u32", "n=~64", wide(2), wide(4)),
                                                    winner("general/mark/*/u32", "n=~512", wide(2), kPlain),
                                                    winner("job/u32", "n=256", "job:other", "job:whole")}});
  EXPECT_EQ(marked(tuned, 48, 99), 2U);
  EXPECT_EQ(marked(tuned, 32), 2U);
  EXPECT_EQ(marked(tuned, 128), 1U);
  EXPECT_EQ(marked(tuned, 16), 8U);
  EXPECT_EQ(marked(tuned, 50), 2U);
  EXPECT_EQ(marked(tuned, 502), 1U);
  EXPECT_EQ(marked(tuned, 500), 4U) << "the untuned choice differs, so the winner says nothing";
  EXPECT_EQ(marked(tuned, 48, -9), 1U);
  EXPECT_EQ(list_ways(device(), tuned, "u32", recipe(200))[0].name(), "job:whole + " + kPlain);
  const std::array<Argument, 1> arguments{{{"n", 64U}}};
  EXPECT_THAT(tuned.explain({.kernel_name = "mark"}, device().info(), arguments).candidates[1].reason,
              HasSubstr(wide(2) + " was the fastest"));
}

TEST_P(Ways, AStaleWinnerIsLeftAsideWithOneWarning) {
  const std::vector<std::pair<std::string, void (*)(Winner&)>> cases{
      {"its kernels have changed", [](Winner& one) { ++one.hash; }},
      {"the driver has changed", [](Winner& one) { one.driver += " beta"; }},
      {"", [](Winner& one) { one.device += " Ti"; }}};
  for (const auto& [cause, spoil] : cases) {
    Winner stale = winner("general/mark/*/u32", "n=64", wide(8), kPlain);
    spoil(stale);
    std::vector<std::string> warnings;
    const Registry registry =
        make_registry({.warn = [&](const std::string& text) { warnings.push_back(text); }, .winners = {stale}});
    for (int i = 0; i < 2; ++i) EXPECT_EQ(marked(registry, 64), 8U);
    EXPECT_THAT(warnings, AllOf(testing::SizeIs(cause.empty() ? 0 : 1), testing::Each(HasSubstr(cause))));
  }
}

TEST(ShapeClass, RoundsUpAndMarksWhatIsUnaligned) {
  EXPECT_EQ(shape_class({{{"a", 0}, {"b", 3}, {"c", 4096}, {"d", 4097}, {"e", UINT64_MAX}, {"f"}}}),
            "a=0 b=4 c=4096 d=~8192 e=~9223372036854775808 f=*");
  EXPECT_EQ(class_distance("m=32 n=~64 p=*", "m=16 n=~128 p=*"), 2U);
  for (const char* far : {"m=128 n=1", "m=~32 n=1", "m=32 n=2", "m=* n=1", "m=32", "k=32 n=1", "m=32 n=1 k=1"}) {
    EXPECT_EQ(class_distance("m=32 n=1", far), std::nullopt) << far;
  }
}

}  // namespace
}  // namespace spate
