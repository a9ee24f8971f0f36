#include "spate/runtime/backends/vulkan/staging.hpp"

#include <algorithm>
#include <cstring>

namespace spate::backends::vulkan {

void Staging::Slot::start_copy(const hal::Range& from, const hal::Range& to) {
  batch.wait();
  batch.begin();
  batch.copy(from, to);
  batch.end();
  batch.submit();
}

void Staging::write(const hal::Range& to, std::span<const std::byte> bytes) {
  const std::scoped_lock lock(mutex_);
  for (uint64_t done = 0; done < to.bytes; done += kChunkBytes) {
    const uint64_t count = std::min(kChunkBytes, to.bytes - done);
    Slot& slot = slot_for(done);
    slot.batch.wait();
    std::memcpy(slot.memory->mapped().data(), &bytes[done], count);
    slot.start_copy(slot.memory->whole().part(0, count), to.part(done, count));
  }
  for (Slot& slot : slots_) slot.batch.wait();
}

void Staging::read(const hal::Range& from, std::span<std::byte> bytes) {
  const auto chunk = [&](uint64_t offset) { return from.part(offset, std::min(kChunkBytes, from.bytes - offset)); };
  const auto fetch = [&](uint64_t offset) {
    if (offset < from.bytes) slot_for(offset).start_copy(chunk(offset), slot_for(offset).memory->whole());
  };

  const std::scoped_lock lock(mutex_);
  fetch(0);
  for (uint64_t done = 0; done < from.bytes; done += kChunkBytes) {
    fetch(done + kChunkBytes);
    Slot& slot = slot_for(done);
    slot.batch.wait();
    std::memcpy(&bytes[done], slot.memory->mapped().data(), chunk(done).bytes);
  }
}

}  // namespace spate::backends::vulkan
