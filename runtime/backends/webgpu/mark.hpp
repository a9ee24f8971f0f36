#pragma once

#include "spate/runtime/backends/webgpu/batch.hpp"
#include "spate/runtime/backends/webgpu/memory.hpp"

namespace spate::backends::webgpu {

/// A number that each submission copies to the host last of all, to show that it ran to its end.
class Mark {
 public:
  explicit Mark(const Context& context)
      : context_(context), source_(Memory::allocate(context, kWordBytes, Place::Device)) {}

  /// Copies a new number to that word of host memory, and submits. With the queue's mutex held.
  void submit(Batch& batch, const hal::Range& to);
  /// Throws an Error unless the word holds the last number.
  void check(std::span<const std::byte> word) const;

 private:
  const Context& context_;
  std::unique_ptr<Memory> source_;
  uint32_t number_ = 0;
};

}  // namespace spate::backends::webgpu
