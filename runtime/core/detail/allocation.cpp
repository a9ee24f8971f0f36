#include "spate/runtime/core/detail/allocation.hpp"

#include <algorithm>
#include <utility>

#include "spate/runtime/core/detail/pool.hpp"
#include "spate/runtime/core/detail/trace.hpp"

namespace spate {
namespace {

/// A driver frees a piece only whole, and takes time over each. So pieces grow with their offset: there are few, and
/// shrinking keeps at most a quarter too much.
uint64_t largest_piece(uint64_t offset, uint64_t granule) {
  constexpr uint64_t kLeast = uint64_t{2} << 20;
  return std::max(hal::round_down(std::max(offset / 4, kLeast), granule), granule);
}

}  // namespace

Allocation::Allocation(detail::Pool& pool, std::unique_ptr<hal::Memory> memory, std::optional<uint64_t> asked)
    : pool_(pool), memory_(std::move(memory)) {
  if (const MemoryAccount* account = Charge::current()) counts_ = account->counts_;
  if (asked) charge(*asked, memory_->bytes());
}

Allocation::~Allocation() {
  release_beyond(0);
  charge(0, 0);
  pool_.give_back(std::move(memory_));
}

void Allocation::charge(uint64_t asked, uint64_t held) {
  if (!counts_) return;
  counts_->asked += asked - std::exchange(asked_, asked);
  counts_->held += held - std::exchange(held_, held);
}

void Allocation::commit(uint64_t bytes) {
  const uint64_t before = committed();
  const uint64_t end = hal::round_up(bytes, memory_->granule());
  try {
    for (uint64_t offset = before; offset < end; offset = committed()) {
      const hal::Range range{memory_.get(), offset, std::min(end - offset, largest_piece(offset, memory_->granule()))};
      pieces_.push_back({detail::Held<hal::Resource>(pool_.commit(range).release()), range.end()});
    }
  } catch (...) {
    release_beyond(before);
    throw;
  }
  charge(committed(), committed());
}

void Allocation::release_beyond(uint64_t bytes) {
  if (pieces_.empty()) return;
  const uint64_t kept = committed_at(bytes);
  if (kept >= committed()) return;
  const detail::Traced traced("release");
  pool_.uncommit({memory_.get(), kept, committed() - kept});
  while (committed() > kept) pieces_.pop_back();
  charge(committed(), committed());
}

uint64_t Allocation::committed_at(uint64_t bytes) const {
  const auto last = std::ranges::lower_bound(pieces_, bytes, {}, &Piece::end);
  return bytes == 0 || last == pieces_.end() ? hal::round_up(bytes, memory_->granule()) : last->end;
}

uint64_t Allocation::piece_end_within(uint64_t bytes) const {
  const auto beyond = std::ranges::upper_bound(pieces_, bytes, {}, &Piece::end);
  return beyond == pieces_.begin() ? 0 : std::prev(beyond)->end;
}

}  // namespace spate
