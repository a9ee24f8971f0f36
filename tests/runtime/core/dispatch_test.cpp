#include <array>

#include "fixture.hpp"

namespace spate::test {
namespace {

using testing::Each;
using testing::ElementsAre;

using Vector = std::array<float, 4>;

/// The uniforms of `mixed` but `f`; they add {15.5, 16.5, 17.5, 5.5}.
std::vector<Argument> mixed_arguments(std::vector<Argument> arguments) {
  arguments.push_back({"shift", -9});
  arguments.push_back({"small", Half::from(0.5)});
  arguments.push_back({"triple", std::array{1.0F, 2.0F, 3.0F}});
  arguments.push_back({"e", Vector{10, 10, 10, 10}});
  for (const char* name : {"a", "b", "c", "d"}) arguments.push_back({name, Vector{1, 1, 1, 1}});
  return arguments;
}

using Dispatches = BackendTest;
SPATE_ON_EVERY_BACKEND(Dispatches);

TEST_P(Dispatches, ViewsStartAtAnyElement) {
  const BufferOf<uint32_t> x = upload(counting(200));
  for (const uint32_t first : {0, 1, 7, 64, 131}) {
    const auto y = output_from(std::vector<uint32_t>(5));
    run(kernel("add"), {{"x", x.slice(first, 3)}, {"y", y.slice(1, 3)}, {"amount", 1000U}, {"count", 3U}});
    EXPECT_THAT(y.read(), ElementsAre(0, 1000 + first, 1001 + first, 1002 + first, 0));
  }
}

TEST_P(Dispatches, ViewsMayShareABuffer) {
  const auto both = output_from(counting(6));
  run(kernel("add"), {{"x", both.slice(3, 3)}, {"y", both.slice(0, 3)}, {"amount", 10U}, {"count", 3U}});
  run(kernel("add"), {{"x", both}, {"y", both}, {"amount", 100U}, {"count", 6U}});
  EXPECT_THAT(both.read(), ElementsAre(113, 114, 115, 103, 104, 105));
}

TEST_P(Dispatches, VectorViewsStartAtAnyScalar) {
  const BufferOf<float> x = upload(counting<float>(12));
  const auto y = output_from(std::vector<float>(7));
  run(kernel("mixed"),
      mixed_arguments(
          {{"y", y.slice(3, 4)}, {"x", x.slice(1, 4)}, {"bias", x.slice(8, 4)}, {"has_bias", 1U}, {"f", Vector{}}}),
      Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(0, 0, 0, 24.5, 27.5, 30.5, 20.5));
}

TEST_P(Dispatches, ABufferBehindAFlagMayBeNone) {
  const auto y = output<float>(4);
  run(kernel("mixed"),
      mixed_arguments({{"y", y},
                       {"x", upload(counting<float>(4))},
                       {"bias", Buffer()},
                       {"has_bias", 0U},
                       {"f", Vector{100, 200, 300, 400}}}),
      Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(115.5, 217.5, 319.5, 408.5));
}

// On lavapipe this is the one case that takes device addresses, as every launch on a GPU does.
TEST_P(Dispatches, ViewsOfOneBufferMayBeFarApart) {
  constexpr uint64_t kFloats = (uint64_t{129} << 20) / sizeof(float);
  const BufferOf<float> large = device().allocate<float>(kFloats);
  const BufferOf<float> y = large.slice(kFloats - 5, 4);
  const std::vector<float> x = counting<float>(4);
  device().write(large, std::as_bytes(std::span(x)));

  Recorder recorder(device());
  const Dynamic<Vector> f = recorder.dynamic<Vector>();
  const auto record = [&] {
    recorder.dispatch(
        kernel("mixed"),
        mixed_arguments({{"y", y}, {"x", large.slice(0, 4)}, {"bias", Buffer()}, {"has_bias", 0U}, {"f", f}}),
        Groups{1, 1, 1});
  };
  if (device().info().view_bytes < large.bytes()) {
    EXPECT_THAT(record, fails_with("'y' and 'x'", "135266304 bytes", std::to_string(device().info().view_bytes)));
    EXPECT_THAT([&] { run(kernel("add"), {{"x", large}}); }, fails_with("'x' is a view of 135266304 bytes"));
    return;
  }
  record();
  Recording recording = recorder.finish();
  recording.set(f, {100, 200, 300, 400});
  recording.run();
  EXPECT_THAT(device().download(y), ElementsAre(115.5, 217.5, 319.5, 408.5));
}

TEST_P(Dispatches, AGridOverTheLimitIsSplitUnseen) {
  const uint32_t rows = 70'000;
  if (rows <= device().info().groups[1]) GTEST_SKIP() << "the device takes this grid whole";
  const auto visits = output_from(std::vector<uint32_t>(size_t{2} * rows));
  const auto size = output<uint32_t>(2);
  run(kernel("census"), {{"visits", visits}, {"size", size}, {"columns", 2U}, {"rows", static_cast<int32_t>(rows)}});
  EXPECT_TRUE(visits.read() == std::vector<uint32_t>(size_t{2} * rows, 1));
  EXPECT_THAT(size.read(), ElementsAre(2, rows));
  EXPECT_THAT([&] { run(kernel("mirror"), {{"y", size}}, Groups{UINT32_MAX, UINT32_MAX, UINT32_MAX}); },
              fails_with("4294967295 x 4294967295 x 4294967295 workgroups"));
}

TEST_P(Dispatches, GivenGroupsOverrideTheDeclaredGrid) {
  const auto y = output_from(std::vector<uint32_t>(16, 7));
  run(kernel("add"), {{"x", y}, {"y", y}, {"amount", 1U}, {"count", 16U}}, Groups{0, 1, 1});
  EXPECT_THAT(y.read(), Each(7));
  run(kernel("add"), {{"x", y}, {"y", y}, {"amount", 1U}, {"count", 16U}}, Groups{1, 1, 1});
  EXPECT_THAT(y.read(), ElementsAre(8, 8, 8, 8, 8, 8, 8, 8, 7, 7, 7, 7, 7, 7, 7, 7));
}

TEST_P(Dispatches, SubgroupsOf32AreProvided) {
  const auto y = output<uint32_t>(64);
  run(kernel("mirror"), {{"y", y}}, Groups{1, 1, 1});
  std::vector<uint32_t> expected = counting(64);
  for (uint32_t& lane : expected) lane ^= 31;
  EXPECT_EQ(y.read(), expected);
}

TEST_P(Dispatches, CodeThatThePackageLacksIsEmittedFromItsIr) {
  CompiledKernel bare = kernel("add").compiled();
  bare.programs.clear();
  const auto y = output_from(counting(2));
  const std::vector<Argument> arguments{{"x", y}, {"y", y}, {"amount", 5U}, {"count", 2U}};
  run(Kernel(bare), arguments);
  EXPECT_THAT(y.read(), ElementsAre(5, 6));

  bare.ir.clear();
  EXPECT_THAT([&] { run(Kernel(bare), arguments); }, fails_with("no IR"));
}

TEST_P(Dispatches, BadArgumentsAreRefusedAndLeaveNothingRecorded) {
  const BufferOf<uint32_t> x = upload(counting(4));
  Recorder recorder(device());
  const Dynamic<uint32_t> foreign = Recorder(device()).dynamic<uint32_t>();
  const std::vector<std::pair<std::vector<Argument>, std::string>> cases{
      {{{"x", x}, {"amount", 1U}}, "missing an argument for 'y', 'count'"},
      {{{"amuont", 1U}}, "no parameter 'amuont'; did you mean 'amount'?"},
      {{{"temperature", 1U}}, "the parameters are x, y, spare, amount, count"},
      {{{"x", x}, {"x", x}}, "'x' is given twice"},
      {{{"x", 1U}}, "'x' is a buffer of u32, but was given a uniform"},
      {{{"count", x}}, "'count' is a uniform of type u32, but was given a buffer"},
      {{{"count", 1.0F}}, "type u32, but was given a value of type f32"},
      {{{"count", std::array{1U, 2U}}}, "a value of type vector of 2 u32"},
      {{{"count", recorder.dynamic<int32_t>()}}, "a value of type i32"},
      {{{"count", foreign}}, "dynamic uniform of another recording"},
      {{{"x", x.view(2, 4)}}, "must start at a multiple of 4 bytes, not at 2"},
  };
  for (const auto& [arguments, message] : cases) {
    EXPECT_THAT([&] { recorder.dispatch(kernel("add"), arguments); }, fails_with("general/add/generic/u32: ", message));
  }
  EXPECT_THAT([&] { recorder.dispatch(kernel("mirror"), {{"y", x}}); }, fails_with("declares no grid"));
  EXPECT_THAT([&] { recorder.dispatch(kernel("census"), {{"visits", x}, {"size", x}, {"columns", 1U}, {"rows", -3}}); },
              fails_with("census", "-3"));
  EXPECT_EQ(recorder.finish().stats().dispatches, 0U);
}

TEST_P(Dispatches, AKernelOverTheLimitsIsRefusedWithBothNumbers) {
  const DeviceInfo& info = device().info();
  const std::vector<Argument> arguments{{"y", upload(counting(2048))}};
  EXPECT_THAT([&] { run(kernel("too_wide"), arguments, Groups{1, 1, 1}); },
              fails_with("2048 invocations", "has " + std::to_string(info.workgroup_invocations)));
  EXPECT_THAT([&] { run(kernel("too_much_memory"), arguments, Groups{1, 1, 1}); },
              fails_with("280000 bytes of workgroup memory", "has " + std::to_string(info.workgroup_bytes)));
}

TEST_P(Dispatches, AnotherDevicesBufferIsRefused) {
  for (const DeviceListing& other : Device::list()) {
    if (!other.info || other.backend == backend()) continue;
    const Buffer foreign = Device::shared(other.backend).allocate(16);
    const auto refusal = fails_with("buffer of the " + std::string(name_of(other.backend)) + " device");
    EXPECT_THAT([&] { run(kernel("add"), {{"x", foreign}}); }, refusal);
    EXPECT_THAT([&] { Recorder(device()).zero(foreign); }, refusal);
    EXPECT_THAT([&] { device().write(foreign, {}); }, refusal);
    return;
  }
  GTEST_SKIP() << "no other back end has a device";
}

}  // namespace
}  // namespace spate::test
