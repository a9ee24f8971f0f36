#include "spate/runtime/core/elastic_buffer.hpp"

#include <cstdlib>

#include "fixture.hpp"
#include "spate/runtime/core/memory_account.hpp"

namespace spate::test {
namespace {

using ElasticBuffers = BackendTest;
SPATE_ON_EVERY_BACKEND(ElasticBuffers);

constexpr uint64_t kWordsInMiB = 1 << 18;

TEST_P(ElasticBuffers, KeepTheirContentInPlaceAndByCopy) {
  for (const char* in_place : {"0", "1"}) {
    setenv("SPATE_RESIZE_IN_PLACE", in_place, 1);
    const uint64_t before = device().memory().used;
    ElasticBuffer elastic(device(), 64 << 20);
    EXPECT_TRUE(in_place[0] == '1' || !elastic.in_place());
    std::vector<uint32_t> content;
    for (const uint64_t words : {uint64_t{5}, 3 * kWordsInMiB, 11 * kWordsInMiB, kWordsInMiB + 1, 7 * kWordsInMiB}) {
      elastic.resize(4 * words);
      const BufferOf<uint32_t> all(elastic.buffer());
      content.resize(std::min(content.size(), words));
      EXPECT_TRUE(device().download(all.slice(0, content.size())) == content) << words;
      content = counting(words, static_cast<uint32_t>(words));
      device().write(all, std::as_bytes(std::span(content)));
    }
    elastic.resize(0);
    EXPECT_EQ(device().memory().used, before);
    EXPECT_THAT([&] { elastic.resize((64 << 20) + 1); }, fails_with("cannot grow to 67108865"));
  }
  unsetenv("SPATE_RESIZE_IN_PLACE");
}

TEST_P(ElasticBuffers, ARecordingOutlivesAResizeInPlace) {
  ElasticBuffer elastic(device(), 32 << 20);
  if (!elastic.in_place()) GTEST_SKIP() << "the device can't reserve addresses";
  const BufferOf<uint32_t> x(elastic.buffer());
  Recorder recorder(device());
  const Dynamic<uint32_t> count = recorder.dynamic<uint32_t>();
  // A grid of 8 invocations to a workgroup can't reach the end by itself on every device.
  recorder.dispatch(kernel("add"), {{"x", x}, {"y", x}, {"amount", 3U}, {"count", count}}, Groups{11U << 15, 1, 1});
  Recording recording = recorder.finish();
  for (const uint32_t words : {100U, 3U << 18, 11U << 18, 8U}) {
    elastic.resize(uint64_t{4} * words);
    const std::vector<uint32_t> content = counting(words);
    device().write(x, std::as_bytes(std::span(content)));
    recording.set(count, words);
    recording.run();
    EXPECT_TRUE(device().download(x.slice(0, words)) == counting(words, 3U)) << words;
  }
}

TEST_P(ElasticBuffers, ACopySpansTheirPieces) {
  ElasticBuffer elastic(device(), 16 << 20);
  elastic.resize(12 << 20);
  const BufferOf<uint32_t> x(elastic.buffer());
  const std::vector<uint32_t> content = counting(12 * kWordsInMiB);
  device().write(x, std::as_bytes(std::span(content)));
  Recorder recorder(device());
  recorder.copy(x.slice(7 * kWordsInMiB, 4 * kWordsInMiB), x.slice(kWordsInMiB, 4 * kWordsInMiB));
  recorder.finish().run();
  EXPECT_TRUE(device().download(x.slice(kWordsInMiB, 4 * kWordsInMiB)) ==
              counting<uint32_t>(4 * kWordsInMiB, 7 * kWordsInMiB));
}

TEST_P(ElasticBuffers, AccountsFollowTheBuffersThatWereChargedToThem) {
  const MemoryAccount outer;
  const MemoryAccount inner;
  Buffer kept;
  {
    const Charge first(outer);
    {
      const Charge second(inner);
      kept = device().allocate(1000);
    }
    const Buffer brief = device().allocate(512);
    EXPECT_EQ(outer.asked(), 512U);
  }
  const Buffer free = device().allocate(4);
  EXPECT_EQ(outer.held(), 0U);
  EXPECT_EQ(inner.asked(), 1000U);
  EXPECT_EQ(inner.held(), 1024U);
  kept = {};
  EXPECT_EQ(inner.held(), 0U);
}

TEST_P(ElasticBuffers, KernelsReadTheHostsMemory) {
  const BufferOf<uint32_t> table(device().allocate_on_host(12));
  const std::vector<uint32_t> content{1, 2, 3};
  device().write(table, std::as_bytes(std::span(content)));
  const BufferOf<uint32_t> y = device().allocate<uint32_t>(3);
  Recorder recorder(device());
  recorder.dispatch(kernel("add"), {{"x", table}, {"y", y}, {"amount", 1U}, {"count", 3U}});
  recorder.finish().run();
  EXPECT_THAT(device().download(y), testing::ElementsAre(2, 3, 4));
  EXPECT_EQ(device().download(table), content);
}

}  // namespace
}  // namespace spate::test
