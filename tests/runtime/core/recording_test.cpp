#include <cstring>
#include <thread>

#include "fixture.hpp"

namespace spate::test {
namespace {

using testing::Each;
using testing::ElementsAre;

void add(Recorder& recorder, const BufferOf<uint32_t>& x, const BufferOf<uint32_t>& y,
         const Uniform<uint32_t>& amount = 1) {
  recorder.dispatch(kernel("add"),
                    {{"x", x}, {"y", y}, {"amount", amount.value()}, {"count", static_cast<uint32_t>(x.size())}});
}

uint32_t word_of(Recording& recording, const Readback& readback) {
  uint32_t word = 0;
  std::memcpy(&word, recording.result(readback).data(), sizeof word);
  return word;
}

using Recordings = BackendTest;
SPATE_ON_EVERY_BACKEND(Recordings);

TEST_P(Recordings, BarriersGoOnlyWhereThereIsAHazard) {
  struct Case {
    const char* name;
    std::vector<std::pair<uint32_t, uint32_t>> steps;  ///< The part of one buffer that each reads, and writes.
    uint32_t barriers;
  };
  const std::vector<Case> cases{
      {"disjoint", {{0, 1}, {2, 3}}, 0},          {"read after read", {{0, 1}, {0, 2}}, 0},
      {"read after write", {{0, 1}, {1, 2}}, 1},  {"write after read", {{0, 1}, {2, 0}}, 1},
      {"write after write", {{0, 1}, {2, 1}}, 1}, {"one barrier serves two", {{0, 1}, {0, 2}, {1, 3}, {2, 0}}, 1},
  };
  constexpr uint32_t kPart = 64;
  for (const Case& test : cases) {
    SCOPED_TRACE(test.name);
    std::vector<uint32_t> model = counting(size_t{4} * kPart);
    const BufferOf<uint32_t> whole = upload(model);
    Recorder copies(device());
    Recorder kernels(device());
    std::vector<BufferOf<uint32_t>> parts(4);
    for (uint32_t i = 0; i < 4; ++i) parts[i] = upload(counting(kPart, i * kPart));
    for (const auto& [from, to] : test.steps) {
      copies.copy(whole.slice(uint64_t{from} * kPart, kPart), whole.slice(uint64_t{to} * kPart, kPart));
      add(kernels, parts[from], parts[to], 0);
      std::copy_n(&model[size_t{from} * kPart], kPart, &model[size_t{to} * kPart]);
    }
    for (Recorder* recorder : {&copies, &kernels}) {
      Recording recording = recorder->finish();
      EXPECT_EQ(recording.stats().barriers, test.barriers);
      recording.run();
    }
    EXPECT_EQ(device().download(whole), model);
    for (uint32_t i = 0; i < 4; ++i) EXPECT_EQ(device().download(parts[i]), counting(kPart, model[size_t{i} * kPart]));
  }
}

TEST_P(Recordings, KernelsOnDisjointViewsNeedNoBarrier) {
  const BufferOf<uint32_t> x = upload(counting(64));
  const BufferOf<uint32_t> y = device().allocate<uint32_t>(128);
  Recorder recorder(device());
  add(recorder, x, y.slice(0, 64), 0);
  add(recorder, x, y.slice(64, 64), 64);
  Recording recording = recorder.finish();
  recording.run();
  EXPECT_EQ(recording.stats().dispatches, 2U);
  EXPECT_EQ(recording.stats().barriers, 0U);
  EXPECT_EQ(device().download(y), counting(128));
}

TEST_P(Recordings, AReplayTakesNewInputs) {
  const BufferOf<uint32_t> x = upload(counting(9));
  const BufferOf<uint32_t> middle = device().allocate<uint32_t>(9);
  const BufferOf<uint32_t> copied = device().allocate<uint32_t>(9);
  Recorder recorder(device());
  const Dynamic<uint32_t> first = recorder.dynamic<uint32_t>(10);
  const Dynamic<uint32_t> second = recorder.dynamic<uint32_t>(200);
  recorder.zero(middle);
  add(recorder, x, middle, first);
  add(recorder, middle, middle, second);
  add(recorder, middle, middle, first);
  recorder.copy(middle, copied);
  const Readback last = recorder.read(copied.slice(8, 1));
  Recording recording = recorder.finish();

  recording.run();
  EXPECT_EQ(word_of(recording, last), 228U);
  recording.set(first, 20);
  recording.submit();
  recording.set(second, 300);  // Too late for the replay that has started.
  EXPECT_EQ(word_of(recording, last), 248U);
  device().write(x, std::as_bytes(std::span<const uint32_t>(counting(9, 5000U))));
  recording.submit();
  recording.submit();
  EXPECT_EQ(word_of(recording, last), 5348U);
  EXPECT_GE(recording.seconds().value_or(0), 0);
}

TEST_P(Recordings, ADynamicGridFollowsItsUniform) {
  const auto visits = output_from(std::vector<uint32_t>(6));
  const auto size = output_from(std::vector<uint32_t>(2));
  const BufferOf<uint32_t> replays = upload(std::vector<uint32_t>(1));
  Recorder recorder(device());
  const Dynamic<int32_t> rows = recorder.dynamic<int32_t>(0);
  recorder.dispatch(kernel("census"), {{"visits", visits}, {"size", size}, {"columns", 2U}, {"rows", rows}});
  add(recorder, replays, replays);
  const Readback height = recorder.read(size.slice(1, 1));
  Recording recording = recorder.finish();

  for (const auto& [count, noted] : {std::pair(0, 0U), {3, 3U}, {0, 3U}, {1, 1U}, {1, 1U}}) {
    recording.set(rows, count);
    recording.run();
    EXPECT_EQ(word_of(recording, height), noted);
  }
  EXPECT_THAT(visits.read(), ElementsAre(3, 3, 1, 1, 1, 1));

  if (const uint32_t most = device().info().groups[1]; most < INT32_MAX) {
    recording.set(rows, static_cast<int32_t>(most + 1));
    EXPECT_THAT([&] { recording.run(); },
                fails_with("census", "2 x " + std::to_string(most + 1), "x " + std::to_string(most)));
  }
  recording.set(rows, -1);
  EXPECT_THAT([&] { recording.run(); }, fails_with("census", "-1"));
  recording.set(rows, 2);
  recording.run();
  EXPECT_THAT(visits.read(), ElementsAre(4, 4, 2, 2, 1, 1));
  EXPECT_THAT(device().download(replays), ElementsAre(6));
}

TEST_P(Recordings, WorkRunsInTheOrderOfSubmission) {
  const BufferOf<uint32_t> a = upload(std::vector<uint32_t>(4096));
  const BufferOf<uint32_t> b = device().allocate<uint32_t>(4096);
  Recorder recorder(device());
  add(recorder, a, b, 1);
  Recording there = recorder.finish();
  add(recorder, b, a, 10);
  Recording back = recorder.finish();
  for (int i = 0; i < 5; ++i) {
    there.submit();
    back.submit();
  }
  EXPECT_THAT(device().download(a), Each(55));
}

TEST_P(Recordings, ThousandsOfDispatchesRunInOrder) {
  constexpr uint32_t kSteps = 2000;
  const BufferOf<uint32_t> log = upload(std::vector<uint32_t>(kSteps + 1));
  Recorder recorder(device());
  for (uint32_t i = 0; i < kSteps; ++i) add(recorder, log.slice(i, 1), log.slice(i + 1, 1));
  Recording recording = recorder.finish();
  recording.run();
  EXPECT_EQ(recording.stats().barriers, kSteps - 1);
  EXPECT_EQ(device().download(log), counting(kSteps + 1));
}

TEST_P(Recordings, ManyThreadsShareOneDevice) {
  const Kernel fresh(kernel("add").compiled());  // So that they also race to specialise it.
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (uint32_t id = 1; id <= 6; ++id) {
    threads.emplace_back([&fresh, id] {
      for (uint32_t round = 0; round < 10; ++round) {
        const uint32_t count = 50 + round;
        const BufferOf<uint32_t> y = upload(counting(count));
        Recorder recorder(device());
        recorder.dispatch(fresh, {{"x", y}, {"y", y}, {"amount", recorder.dynamic(id)}, {"count", count}});
        const Readback first = recorder.read(y);
        Recording recording = recorder.finish();
        recording.run();
        recording.submit();
        if (round == id) device().trim();
        EXPECT_EQ(device().download(y), counting(count, 2 * id));
        EXPECT_EQ(word_of(recording, first), 2 * id);
      }
    });
  }
}

TEST_P(Recordings, MisuseIsRefused) {
  Recorder recorder(device());
  const Dynamic<uint32_t> own = recorder.dynamic<uint32_t>();
  const Readback readback = recorder.read(upload(counting(1)));
  Recording recording = recorder.finish();
  Recording empty = recorder.finish();
  empty.run();

  EXPECT_THAT([&] { recording.result(readback); }, fails_with("submit it first"));
  EXPECT_THAT([&] { recording.set_value(own, uniform_value(1.0F)); }, fails_with("type u32", "type f32"));
  EXPECT_THAT([&] { empty.set(own, 1); }, fails_with("another recording"));
  EXPECT_THAT([&] { empty.result(readback); }, fails_with("4 bytes at offset 0", "reads back 0"));
  EXPECT_THAT([] { Recording().run(); }, fails_with("holds nothing"));
}

// The check is that the process then exits cleanly, which Processes.* looks at.
TEST_P(Recordings, StaticObjectsMayOutliveTheDriver) {
  static std::vector<Recording> kept;
  const BufferOf<uint32_t> y = upload(counting(1));
  Recorder recorder(device());
  add(recorder, y, y);
  kept.push_back(recorder.finish());
  kept.back().run();
  EXPECT_THAT(device().download(y), ElementsAre(1));
}

}  // namespace
}  // namespace spate::test
