#include "spate/runtime/backends/webgpu/staging.hpp"

#include <algorithm>

namespace spate::backends::webgpu {
namespace {

constexpr uint64_t kChunkBytes = uint64_t{8} << 20;

}  // namespace

Staging::Staging(const Context& context)
    : context_(context),
      download_(Memory::allocate(context, kChunkBytes + (2 * kWordBytes), Place::Host)),
      mark_(context) {}

void Staging::write(const hal::Range& to, std::span<const std::byte> bytes) {
  const std::scoped_lock lock(context_.queue_mutex);
  for (uint64_t done = 0; done < to.bytes; done += kChunkBytes) {
    const uint64_t count = std::min(kChunkBytes, to.bytes - done);
    write_chunk(to.part(done, count), bytes.subspan(done, count));
  }
}

void Staging::read(const hal::Range& from, std::span<std::byte> bytes) {
  const std::scoped_lock lock(context_.queue_mutex);
  for (uint64_t done = 0; done < from.bytes; done += kChunkBytes) {
    const uint64_t count = std::min(kChunkBytes, from.bytes - done);
    read_chunk(from.part(done, count), bytes.subspan(done, count));
  }
}

void Staging::write_chunk(const hal::Range& to, std::span<const std::byte> bytes) {
  // The words at each end keep their other bytes.
  const hal::Range words = to.widened(kWordBytes);
  std::vector<std::byte> patched;
  if (words.bytes != to.bytes) {
    patched.resize(words.bytes);
    for (const uint64_t edge : {uint64_t{0}, words.bytes - kWordBytes}) {
      read_chunk(words.part(edge, kWordBytes), std::span(patched).subspan(edge, kWordBytes));
    }
    std::ranges::copy(bytes, &patched[to.offset - words.offset]);
    bytes = patched;
  }
  context_.api.wgpuQueueWriteBuffer(context_.queue(), buffer_of(words), words.offset, bytes.data(), bytes.size());
  Batch batch(context_);
  finish(batch, 0, {});
}

void Staging::read_chunk(const hal::Range& from, std::span<std::byte> bytes) {
  const hal::Range words = from.widened(kWordBytes);
  Batch batch(context_);
  batch.copy(words, download_->whole().part(0, words.bytes));
  finish(batch, from.offset - words.offset, bytes);
}

void Staging::finish(Batch& batch, uint64_t offset, std::span<std::byte> bytes) {
  const uint64_t end = hal::round_up(offset + bytes.size(), kWordBytes);
  mark_.submit(batch, download_->whole().part(end, kWordBytes));
  std::array<std::byte, kWordBytes> word{};
  download_->fetch(end, word);
  mark_.check(word);
  if (!bytes.empty()) download_->fetch(offset, bytes);
}

}  // namespace spate::backends::webgpu
