#pragma once

#include <cstdint>
#include <memory>

namespace spate {

class Allocation;

/// Throws an Error when the product doesn't fit in 64 bits.
uint64_t bytes_for(uint64_t count, uint64_t element_bytes);

/// A view of device memory, which it keeps alive. Copies are cheap and share the memory. The default one is "none".
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<Allocation> allocation, uint64_t offset, uint64_t bytes)
      : allocation_(std::move(allocation)), offset_(offset), bytes_(bytes) {}

  explicit operator bool() const { return allocation_ != nullptr; }
  uint64_t bytes() const { return bytes_; }
  /// Throws an Error when the range isn't inside this view.
  Buffer view(uint64_t offset, uint64_t bytes) const;

  const std::shared_ptr<Allocation>& allocation() const { return allocation_; }
  uint64_t offset() const { return offset_; }

 private:
  std::shared_ptr<Allocation> allocation_;
  uint64_t offset_ = 0;
  uint64_t bytes_ = 0;
};

/// A view of scalars: float, Half, BFloat16, int32_t, uint32_t and so on. Launchers take these.
template <typename T>
class BufferOf : public Buffer {
 public:
  BufferOf() = default;
  explicit BufferOf(Buffer buffer) : Buffer(std::move(buffer)) {}

  uint64_t size() const { return bytes() / sizeof(T); }
  BufferOf slice(uint64_t first, uint64_t count) const {
    return BufferOf(view(bytes_for(first, sizeof(T)), bytes_for(count, sizeof(T))));
  }
};

}  // namespace spate
