#pragma once

#include <array>
#include <mutex>
#include <span>

#include "spate/runtime/backends/vulkan/batch.hpp"
#include "spate/runtime/backends/vulkan/memory.hpp"

namespace spate::backends::vulkan {

/// Copies between the host and the device in chunks, with two in flight so that both sides work at once.
class Staging {
 public:
  explicit Staging(const Context& context) : slots_{Slot(context), Slot(context)} {}

  void write(const hal::Range& to, std::span<const std::byte> bytes);
  void read(const hal::Range& from, std::span<std::byte> bytes);

 private:
  static constexpr uint64_t kChunkBytes = uint64_t{4} << 20;

  struct Slot {
    explicit Slot(const Context& context)
        : memory(Memory::allocate(context, kChunkBytes, Place::Host)), batch(context) {}
    void start_copy(const hal::Range& from, const hal::Range& to);

    std::unique_ptr<Memory> memory;
    Batch batch;
  };

  Slot& slot_for(uint64_t offset) { return slots_[offset / kChunkBytes % slots_.size()]; }

  std::mutex mutex_;
  std::array<Slot, 2> slots_;
};

}  // namespace spate::backends::vulkan
