#pragma once

#include "spate/runtime/backends/webgpu/mark.hpp"

namespace spate::backends::webgpu {

/// Copies between the host and the device in chunks, at any alignment.
class Staging {
 public:
  explicit Staging(const Context& context);

  void write(const hal::Range& to, std::span<const std::byte> bytes);
  void read(const hal::Range& from, std::span<std::byte> bytes);

 private:
  void write_chunk(const hal::Range& to, std::span<const std::byte> bytes);
  void read_chunk(const hal::Range& from, std::span<std::byte> bytes);
  /// Submits and waits, and then fetches the bytes from that offset of `download_`.
  void finish(Batch& batch, uint64_t offset, std::span<std::byte> bytes);

  const Context& context_;
  std::unique_ptr<Memory> download_;
  Mark mark_;
};

}  // namespace spate::backends::webgpu
