#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace spate {

/// Counts the device memory of those buffers, still alive, that were allocated under a Charge to it. Copies share the
/// count, which any thread may read.
class MemoryAccount {
 public:
  /// What the buffers were asked to hold.
  uint64_t asked() const { return counts_->asked; }
  /// What they take: the pool rounds sizes up.
  uint64_t held() const { return counts_->held; }

 private:
  friend class Allocation;
  struct Counts {
    std::atomic<uint64_t> asked = 0;
    std::atomic<uint64_t> held = 0;
  };

  std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();
};

/// While it lives, what its thread allocates counts in the account, and not in that of an outer Charge.
class Charge {
 public:
  explicit Charge(MemoryAccount account);
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge();

 private:
  friend class Allocation;
  static const MemoryAccount* current();

  MemoryAccount account_;
  const MemoryAccount* outer_;
};

}  // namespace spate
