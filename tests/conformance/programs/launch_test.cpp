#include <array>

#include "program_test.hpp"
#include "spate/runtime/core/device_info.hpp"

namespace spate::test {
namespace {

using Launch = BackendTest;
SPATE_ON_EVERY_BACKEND(Launch);

TEST_P(Launch, UniformsOfEveryTypeArriveBakedOrDynamic) {
  static const Kernel kernel = kernel_with(R"(
    y: shader.buffer_rw(f32)
    narrow: shader.uniform(f16)
    triple: shader.uniform(vec3f)
    brains: shader.uniform(vec3bf16)
    index: shader.uniform(i32)
    picked: fn() { return self.triple[u32(self.index)] }
    main: fn() {
        self.y[0] = f32(self.narrow)
        self.y[1] = self.picked()
        self.y[2] = dot(vec3f(self.brains), vec3f(1.0, 10.0, 100.0))
    })");
  const std::array triple{1.5F, 2.5F, 3.5F};
  const std::array brains{BFloat16::from(1), BFloat16::from(2), BFloat16::from(3)};
  const auto y = output<float>(3);
  run(kernel, {{"y", y}, {"narrow", Half::from(-0.25)}, {"triple", triple}, {"brains", brains}, {"index", 2}},
      kOneGroup);
  EXPECT_THAT(y.read(), ElementsAre(-0.25, 3.5, 321));

  Recorder recorder(device());
  const auto narrow = recorder.dynamic<Half>();
  const auto index = recorder.dynamic<int32_t>();
  recorder.dispatch(kernel,
                    {{"y", y},
                     {"narrow", narrow},
                     {"triple", recorder.dynamic(triple)},
                     {"brains", recorder.dynamic(brains)},
                     {"index", index}},
                    kOneGroup);
  Recording recording = recorder.finish();
  for (const int32_t turn : {1, 0}) {
    recording.set(narrow, Half::from(turn + 7));
    recording.set(index, turn);
    recording.run();
    EXPECT_THAT(y.read(), ElementsAre(turn + 7, triple.at(turn), 321));
  }
}

TEST_P(Launch, AGridFollowsADynamicUniform) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 4
    y: shader.buffer_rw(u32)
    count: shader.uniform(u32)
    grid: shader.grid(ceil_div(self.count, 4), 2)
    main: fn() { atomic_add(self.y[0], group_count().x) })");
  const auto y = output<uint32_t>(1);
  Recorder recorder(device());
  const auto count = recorder.dynamic<uint32_t>();
  recorder.zero(y);
  recorder.dispatch(kernel, {{"y", y}, {"count", count}});
  Recording recording = recorder.finish();
  for (const auto& [value, groups] : {std::pair(9U, 3U), {0U, 0U}, {20U, 5U}}) {
    recording.set(count, value);
    recording.run();
    EXPECT_THAT(y.read(), ElementsAre(groups * groups * 8));
  }
}

TEST_P(Launch, ArgumentsSpillPastThePushConstants) {
  std::string fields = "y: shader.buffer_rw(vec4u)\n";
  std::string stores;
  std::vector<std::string> names(20);
  std::vector<std::array<uint32_t, 4>> expected;
  const auto y = output<std::array<uint32_t, 4>>(names.size());
  std::vector<Argument> arguments{{"y", y}};
  for (uint32_t i = 0; i < names.size(); ++i) {
    names[i] = fmt::format("u{}", i);
    const bool wide = i % 3 != 0;
    fields += fmt::format("{}: shader.uniform({})\n", names[i], wide ? "vec4u" : "u32");
    stores += fmt::format("self.y[{}] = vec4u(self.{})\n", i, names[i]);
    expected.push_back(wide ? std::array{i, i + 100, i + 200, i + 300} : std::array{i, i, i, i});
    arguments.push_back({names[i], wide ? ArgumentValue(expected.back()) : ArgumentValue(i)});
  }
  run(kernel_with(fmt::format("{} main: fn() {{ {} }}", fields, stores)), arguments, kOneGroup);
  EXPECT_EQ(y.read(), expected);
}

TEST_P(Launch, ASplitGridDoesNotShow) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size_y: 2
    y: shader.buffer_rw(vec2u)
    main: fn() {
        let count = group_count()
        let at = (group_id().x * count.y + group_id().y) * 2 + local_id().y
        self.y[at] = vec2u(global_id().y, count.x * 1000000 + count.y)
    })");
  const uint32_t height = 65'535 + 70;
  if (device().info().groups[1] >= height) GTEST_SKIP() << "this device needs no split for " << height << " groups";
  std::vector<std::array<uint32_t, 2>> expected(size_t{height} * 4);
  for (uint32_t i = 0; i < expected.size(); ++i) expected[i] = {i % (2 * height), 2'000'000 + height};
  const auto y = output<std::array<uint32_t, 2>>(expected.size());
  run(kernel, {{"y", y}}, Groups{2, height, 1});
  EXPECT_TRUE(y.read() == expected);
}

testing::Matcher<std::string> names_both(uint32_t needed, uint32_t limit) {
  return AllOf(HasSubstr(std::to_string(needed)), HasSubstr(std::to_string(limit)));
}

TEST_P(Launch, TooMuchWorkgroupMemoryIsRefusedWithBothNumbers) {
  const uint32_t limit = device().info().workgroup_bytes;
  const Kernel kernel = kernel_with(fmt::format("big: shader.workgroup(u32, {})", (limit + 16) / 4) + R"(
    y: shader.buffer_rw(u32)
    main: fn() {
        self.big[self.y[0]] = 1
        self.y[0] = self.big[0]
    })");
  EXPECT_THAT(refusal([&] { run(kernel, {{"y", upload(Words{0})}}, kOneGroup); }), names_both(limit + 16, limit));
}

TEST_P(Launch, TooManyInvocationsAreRefusedWithBothNumbers) {
  const uint32_t limit = device().info().workgroup_invocations;
  const std::string fields = fmt::format("workgroup_size: {}  workgroup_size_y: 2", (limit / 2) + 1) + R"(
    y: shader.buffer_rw(u32)
    main: fn() { self.y[0] = 1 })";
  // The compiler refuses what no device has, and the runtime what this one hasn't.
  EXPECT_THAT(refusal([&] { run(kernel_with(fields), {{"y", upload(Words{0})}}, kOneGroup); }),
              names_both(limit + 2, limit));
}

TEST_P(Launch, TooManyBuffersAreRefusedWithBothNumbers) {
  static const Kernel kernel = kernel_with(R"(
    a: shader.buffer(u32)  b: shader.buffer(u32)  c: shader.buffer_rw(u32)  unused: shader.buffer(u32)
    main: fn() { self.c[0] = self.a[0] + self.b[0] })");
  // Some devices take a million, so this is the real one with a lower limit.
  DeviceInfo modest = device().info();
  modest.buffers = 3;
  EXPECT_EQ(misfit(kernel, modest), std::nullopt);
  modest.buffers = 2;
  EXPECT_THAT(misfit(kernel, modest).value_or(""), AllOf(HasSubstr("needs 3 buffers"), HasSubstr("has 2")));
}

}  // namespace
}  // namespace spate::test
