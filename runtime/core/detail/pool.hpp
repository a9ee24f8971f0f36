#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "spate/runtime/core/detail/allocation.hpp"
#include "spate/runtime/core/device.hpp"
#include "spate/runtime/hal/device.hpp"

namespace spate::detail {

/// Keeps freed memory for the next request of its size class. Safe across threads.
class Pool {
 public:
  explicit Pool(hal::Device& device) : device_(device) {}

  std::shared_ptr<Allocation> allocate(uint64_t bytes);
  /// Memory that the pool didn't make, and never hands out again.
  std::shared_ptr<Allocation> wrap(std::unique_ptr<hal::Memory> memory);
  /// Memory for part of a reservation, which counts as used until it is uncommitted.
  std::unique_ptr<hal::Resource> commit(const hal::Range& range);
  void uncommit(const hal::Range& range);
  /// Whether any allocation is alive.
  bool in_use() const;
  void give_back(std::unique_ptr<hal::Memory> memory);
  void trim();
  MemoryStats stats() const;
  const DeviceInfo& device() const { return device_.info(); }

 private:
  std::unique_ptr<hal::Memory> take_idle(uint64_t capacity);
  std::unique_ptr<hal::Memory> take_new(uint64_t capacity);
  [[noreturn]] void refuse(uint64_t bytes) const;

  hal::Device& device_;
  mutable std::mutex mutex_;
  std::multimap<uint64_t, std::unique_ptr<hal::Memory>> idle_;
  MemoryStats stats_;
  std::set<const hal::Memory*> wrapped_;
};

}  // namespace spate::detail
