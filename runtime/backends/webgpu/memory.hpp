#pragma once

#include <memory>
#include <span>

#include "spate/runtime/backends/webgpu/context.hpp"

namespace spate::backends::webgpu {

/// WebGPU copies and writes whole words.
inline constexpr uint64_t kWordBytes = 4;

enum class Place : uint8_t { Device, Host };

class Memory final : public hal::Memory {
 public:
  /// Null when there is no room.
  static std::unique_ptr<Memory> try_allocate(const Context& context, uint64_t bytes, Place place);
  /// Throws an Error when there is no room.
  static std::unique_ptr<Memory> allocate(const Context& context, uint64_t bytes, Place place);

  Memory(const Context& context, uint64_t bytes, Place place);

  WGPUBuffer buffer() const { return buffer_.get(); }
  hal::Range whole() const { return {.memory = this, .bytes = bytes_}; }

  /// For host memory, with the queue's mutex held: waits for the queue, then copies out from `offset`.
  void fetch(uint64_t offset, std::span<std::byte> bytes) const;

 private:
  const Context& context_;
  Owned<WGPUBuffer> buffer_;
};

inline WGPUBuffer buffer_of(const hal::Range& range) { return static_cast<const Memory*>(range.memory)->buffer(); }

}  // namespace spate::backends::webgpu
