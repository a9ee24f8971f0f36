#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "spate/runtime/core/device.hpp"
#include "spate/runtime/hal/device.hpp"

namespace spate {
namespace detail {

/// Keeps freed memory for the next request of its size class. Safe across threads.
class Pool {
 public:
  explicit Pool(hal::Device& device) : device_(device) {}

  std::shared_ptr<Allocation> allocate(uint64_t bytes);
  /// Memory that the pool didn't make, and never hands out again.
  std::shared_ptr<Allocation> wrap(std::unique_ptr<hal::Memory> memory);
  /// Whether any allocation is alive.
  bool in_use() const;
  void give_back(std::unique_ptr<hal::Memory> memory);
  void trim();
  MemoryStats stats() const;
  const DeviceInfo& device() const { return device_.info(); }

 private:
  std::unique_ptr<hal::Memory> take_idle(uint64_t capacity);
  std::unique_ptr<hal::Memory> take_new(uint64_t capacity);

  hal::Device& device_;
  mutable std::mutex mutex_;
  std::multimap<uint64_t, std::unique_ptr<hal::Memory>> idle_;
  MemoryStats stats_;
  std::set<const hal::Memory*> wrapped_;
};

}  // namespace detail

/// Memory on loan from a pool. Views and recordings share it, so no work uses it when it goes back.
class Allocation {
 public:
  Allocation(detail::Pool& pool, std::unique_ptr<hal::Memory> memory) : pool_(pool), memory_(std::move(memory)) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { pool_.give_back(std::move(memory_)); }

  const detail::Pool& pool() const { return pool_; }
  const hal::Memory& memory() const { return *memory_; }

 private:
  detail::Pool& pool_;
  std::unique_ptr<hal::Memory> memory_;
};

}  // namespace spate
