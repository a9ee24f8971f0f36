#include <algorithm>

#include "fixture.hpp"

namespace spate::test {
namespace {

using testing::Each;
using testing::ElementsAre;

using Bytes = std::vector<uint8_t>;

Bytes random_bytes(size_t count, uint32_t seed) {
  const std::vector<uint32_t> words = random_words(count / 4 + 1, seed);
  const auto* first = reinterpret_cast<const uint8_t*>(words.data());
  return {first, first + count};
}

using Buffers = BackendTest;
SPATE_ON_EVERY_BACKEND(Buffers);

TEST_P(Buffers, LargeTransfersCrossTheStagingChunks) {
  const Bytes content = random_bytes((size_t{17} << 20) + 3, 1);
  const BufferOf<uint8_t> view = device().allocate<uint8_t>(content.size() + 1).slice(1, content.size());
  device().write(view, std::as_bytes(std::span(content)));
  EXPECT_TRUE(device().download(view) == content);
}

TEST_P(Buffers, EveryTransferWorksAtEveryAlignment) {
  Bytes model = random_bytes(64, 2);
  const BufferOf<uint8_t> buffer = upload(model);
  for (uint32_t first = 0; first < 5; ++first) {
    for (const uint32_t count : {0, 1, 2, 3, 4, 9}) {
      const Bytes fresh = random_bytes(count, first * 16 + count);
      device().write(buffer.slice(first, count), std::as_bytes(std::span(fresh)));
      std::ranges::copy(fresh, model.begin() + first);
      EXPECT_EQ(device().download(buffer.slice(first, count)), fresh);

      Recorder recorder(device());
      recorder.copy(buffer.slice(first, count), buffer.slice(32 + count, count));
      std::ranges::copy(fresh, model.begin() + 32 + count);
      recorder.zero(buffer.slice(first + 1, count));
      std::fill_n(model.begin() + first + 1, count, 0);
      const Readback copied = recorder.read(buffer.slice(32 + count, count));
      Recording recording = recorder.finish();
      recording.run();

      EXPECT_TRUE(std::ranges::equal(recording.result(copied), std::as_bytes(std::span(fresh))));
      ASSERT_EQ(device().download(buffer), model) << count << " bytes at " << first;
    }
  }
}

TEST_P(Buffers, ALongUnalignedCopyIsExact) {
  const Bytes content = random_bytes((size_t{1} << 20) + 5003, 3);
  const auto to = output<uint8_t>(content.size() - 1);
  Recorder recorder(device());
  recorder.copy(upload(content).slice(1, to.size()), to);
  recorder.finish().run();
  EXPECT_TRUE(to.read() == Bytes(content.begin() + 1, content.end()));
}

TEST_P(Buffers, ThePoolReusesAFreedBuffer) {
  device().trim();
  const MemoryStats before = device().memory();
  EXPECT_EQ(before.idle, 0U);

  device().allocate(100'000);
  const uint64_t capacity = device().memory().idle;
  EXPECT_GE(capacity, 100'000U);
  EXPECT_LE(capacity, 112'500U);
  {
    const Buffer similar = device().allocate(100'004);
    EXPECT_EQ(device().memory().idle, 0U);
    EXPECT_EQ(device().memory().used, before.used + capacity);
  }
  device().trim();
  EXPECT_EQ(device().memory().idle, 0U);
  EXPECT_EQ(device().memory().used, before.used);
}

TEST_P(Buffers, ThePoolKeepsOffMemoryThatWorkStillUses) {
  constexpr uint32_t kCount = 4096;
  const auto y = output<uint32_t>(kCount);
  device().trim();
  {
    Recorder recorder(device());
    recorder.dispatch(kernel("add"),
                      {{"x", upload(std::vector<uint32_t>(kCount, 5))}, {"y", y}, {"amount", 1U}, {"count", kCount}});
    Recording recording = recorder.finish();
    EXPECT_EQ(device().memory().idle, 0U);
    const BufferOf<uint32_t> rival = upload(std::vector<uint32_t>(kCount, 70));
    recording.submit();
    EXPECT_EQ(device().memory().idle, 0U);
  }
  EXPECT_EQ(device().memory().idle, 2 * sizeof(uint32_t) * kCount);
  device().trim();
  EXPECT_THAT(y.read(), Each(6));
}

TEST_P(Buffers, AViewKeepsItsBufferAlive) {
  const BufferOf<uint32_t> view = upload(counting(8)).slice(2, 4).slice(1, 2);
  const BufferOf<uint32_t> rival = upload(counting(8, 100U));
  EXPECT_THAT(device().download(view), ElementsAre(3, 4));
}

TEST_P(Buffers, BadSizesAreRefused) {
  const BufferOf<uint32_t> buffer = upload(counting(4));
  std::vector<std::byte> host(17);
  EXPECT_THAT([&] { buffer.view(12, 8); }, fails_with("8 bytes at offset 12", "buffer of 16 bytes"));
  EXPECT_THAT([&] { buffer.view(8, UINT64_MAX); }, fails_with("outside"));
  EXPECT_THAT([&] { buffer.slice(uint64_t{1} << 62, 1); }, fails_with("4611686018427387904 elements of 4 bytes"));
  EXPECT_THAT([&] { device().write(buffer, host); }, fails_with("write 17 bytes", "view of 16"));
  EXPECT_THAT([&] { device().read(Buffer(), host); }, fails_with("read 17 bytes", "view of 0"));
  EXPECT_THAT([&] { device().allocate(uint64_t{1} << 50); }, fails_with("1125899906842624 bytes", "largest buffer"));

  Recorder recorder(device());
  EXPECT_THAT([&] { recorder.copy(buffer.slice(0, 1), buffer.slice(2, 2)); }, fails_with("4 bytes", "destination 8"));
  EXPECT_THAT([&] { recorder.copy(buffer.slice(0, 2), buffer.slice(1, 2)); }, fails_with("overlap", "0 and 4"));
}

}  // namespace
}  // namespace spate::test
