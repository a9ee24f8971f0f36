#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "spate/runtime/core/detail/exit.hpp"
#include "spate/runtime/core/memory_account.hpp"

namespace spate {
namespace detail {
class Pool;
}

/// Memory on loan from a pool. Views and recordings share it, so no work uses it when it goes back.
class Allocation {
 public:
  /// `asked` is none for memory that the pool didn't make.
  Allocation(detail::Pool& pool, std::unique_ptr<hal::Memory> memory, std::optional<uint64_t> asked);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  const detail::Pool& pool() const { return pool_; }
  const hal::Memory& memory() const { return *memory_; }

  // These are for a reservation, whose memory is a row of pieces from its start.
  uint64_t committed() const { return pieces_.empty() ? 0 : pieces_.back().end; }
  /// Throws OutOfMemory, and has then changed nothing.
  void commit(uint64_t bytes);
  /// Keeps the pieces that those bytes touch. No work may be using the others.
  void release_beyond(uint64_t bytes);
  /// What it would hold once committed or released to that many bytes.
  uint64_t committed_at(uint64_t bytes) const;
  /// The most bytes, up to these, at which a piece ends.
  uint64_t piece_end_within(uint64_t bytes) const;

 private:
  struct Piece {
    detail::Held<hal::Resource> backing;
    uint64_t end = 0;
  };

  void charge(uint64_t asked, uint64_t held);

  detail::Pool& pool_;
  std::unique_ptr<hal::Memory> memory_;
  std::vector<Piece> pieces_;
  std::shared_ptr<MemoryAccount::Counts> counts_;
  uint64_t asked_ = 0;
  uint64_t held_ = 0;
};

}  // namespace spate
