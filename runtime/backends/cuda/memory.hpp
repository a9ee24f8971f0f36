#pragma once

#include <memory>
#include <span>

#include "spate/runtime/backends/cuda/context.hpp"
#include "spate/runtime/hal/resources.hpp"

namespace spate::backends::cuda {

class Memory final : public hal::Memory {
 public:
  /// Null when there is no room.
  static std::unique_ptr<Memory> try_allocate(const Context& context, uint64_t bytes);

  explicit Memory(const Context& context) : context_(context) {}
  ~Memory() override;

 private:
  const Context& context_;
};

/// Pinned memory of the host, which has one address for both.
class HostMemory final : public hal::Memory {
 public:
  /// Null when there is no room.
  static std::unique_ptr<HostMemory> try_allocate(const Context& context, uint64_t bytes);

  explicit HostMemory(const Context& context) : context_(context) {}
  ~HostMemory() override;

 private:
  const Context& context_;
};

/// Host memory that a graph can copy to and from. It may be empty.
class PinnedMemory final : public hal::Resource {
 public:
  PinnedMemory(const Context& context, uint64_t bytes);
  ~PinnedMemory() override;

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  const Context& context_;
  std::span<std::byte> bytes_;
};

}  // namespace spate::backends::cuda
