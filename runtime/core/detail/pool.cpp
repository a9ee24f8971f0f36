#include "spate/runtime/core/detail/pool.hpp"

#include <algorithm>
#include <bit>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/core/detail/trace.hpp"

namespace spate::detail {
namespace {

constexpr uint64_t kCoarsestStep = uint64_t{1} << 20;
/// Idle memory may grow to this, or to what is in use, before a request that it can't serve releases it.
constexpr uint64_t kIdleAllowance = uint64_t{256} << 20;

/// Eight classes to each power of two, so that a buffer of a slowly growing size is mostly reused.
uint64_t size_class(uint64_t bytes) {
  const uint64_t step = std::clamp(std::bit_floor(bytes) / 8, hal::kMemoryAlignment, kCoarsestStep);
  return hal::round_up(std::max<uint64_t>(bytes, 1), step);
}

}  // namespace

std::shared_ptr<Allocation> Pool::allocate(uint64_t bytes) {
  const uint64_t most = hal::round_down(device_.traits().allocation_bytes, hal::kMemoryAlignment);
  if (bytes > most) fail("cannot allocate {} bytes: the largest buffer on {} is {} bytes", bytes, device().name, most);
  const uint64_t capacity = std::min(size_class(bytes), most);

  std::unique_ptr<hal::Memory> memory = take_idle(capacity);
  if (!memory) memory = take_new(capacity);
  if (!memory) refuse(bytes);
  const std::scoped_lock lock(mutex_);
  stats_.used += capacity;
  return std::make_shared<Allocation>(*this, std::move(memory), bytes);
}

void Pool::refuse(uint64_t bytes) const {
  throw OutOfMemory(fmt::format("cannot allocate {} bytes: {} is out of memory, with {} bytes in use here", bytes,
                                device().name, stats().used));
}

std::unique_ptr<hal::Resource> Pool::commit(const hal::Range& range) {
  const Traced traced("commit");
  std::unique_ptr<hal::Resource> backing = device_.commit(range);
  if (!backing) {
    trim();
    backing = device_.commit(range);
  }
  if (!backing) refuse(range.bytes);
  const std::scoped_lock lock(mutex_);
  stats_.used += range.bytes;
  return backing;
}

void Pool::uncommit(const hal::Range& range) {
  if (!exiting()) device_.uncommit(range);
  const std::scoped_lock lock(mutex_);
  stats_.used -= range.bytes;
}

std::shared_ptr<Allocation> Pool::wrap(std::unique_ptr<hal::Memory> memory) {
  const std::scoped_lock lock(mutex_);
  wrapped_.insert(memory.get());
  return std::make_shared<Allocation>(*this, std::move(memory), std::nullopt);
}

bool Pool::in_use() const {
  const std::scoped_lock lock(mutex_);
  return stats_.used != 0 || !wrapped_.empty();
}

std::unique_ptr<hal::Memory> Pool::take_idle(uint64_t capacity) {
  const std::scoped_lock lock(mutex_);
  auto node = idle_.extract(capacity);
  if (node.empty()) return nullptr;
  stats_.idle -= capacity;
  return std::move(node.mapped());
}

std::unique_ptr<hal::Memory> Pool::take_new(uint64_t capacity) {
  const Traced traced("allocate");
  if (const MemoryStats now = stats(); now.idle > std::max(kIdleAllowance, now.used)) trim();
  if (auto memory = device_.allocate(capacity)) return memory;
  trim();
  return device_.allocate(capacity);
}

void Pool::give_back(std::unique_ptr<hal::Memory> memory) {
  const uint64_t capacity = memory->bytes();
  const std::scoped_lock lock(mutex_);
  if (wrapped_.erase(memory.get()) != 0) {
    DeleteUnlessExiting()(memory.release());
    return;
  }
  stats_.used -= capacity;
  stats_.idle += capacity;
  idle_.emplace(capacity, std::move(memory));
}

void Pool::trim() {
  decltype(idle_) released;  // Freed after the lock is: a driver may take long over it.
  const std::scoped_lock lock(mutex_);
  released.swap(idle_);
  stats_.idle = 0;
}

MemoryStats Pool::stats() const {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

}  // namespace spate::detail
