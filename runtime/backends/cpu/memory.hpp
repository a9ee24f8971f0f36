#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>

#include "spate/runtime/hal/resources.hpp"

namespace spate::backends::cpu {

class Memory final : public hal::Memory {
 public:
  /// It starts as NaNs, so that a result which rests on unwritten memory shows it.
  explicit Memory(uint64_t bytes) : data_(std::make_unique_for_overwrite<std::byte[]>(bytes)) {
    bytes_ = bytes;
    std::memset(data_.get(), 0xFF, bytes);
  }

  static std::span<std::byte> bytes_of(const hal::Range& range) {
    return {static_cast<const Memory*>(range.memory)->data_.get() + range.offset, range.bytes};
  }

 private:
  std::unique_ptr<std::byte[]> data_;
};

}  // namespace spate::backends::cpu
