#pragma once

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/common/operand.hpp"

namespace spate::kernels {

/// Checks the operands of an operation that has some in the launch's dtype, and others of fixed types.
class MixedChecker : public OperandChecker {
 public:
  using OperandChecker::OperandChecker;

  /// Both give the buffer cut to the extent, so that the recorder sees no more of it in use.
  Buffer numbers(std::string_view name, const Buffer& buffer, Extent extent) const {
    return input(name, buffer, extent).buffer;
  }
  template <typename T>
  BufferOf<T> typed(std::string_view name, const BufferOf<T>& buffer, Extent extent) const {
    indexable(name, extent);
    const uint64_t count = uint64_t{extent.layers} * extent.rows * extent.columns;
    if (buffer.size() < count) fail("{}: {} has {} elements, and needs {}", operation(), name, buffer.size(), count);
    return buffer.slice(0, count);
  }

  void multiple(std::string_view name, uint32_t size, uint32_t unit) const {
    if (size == 0 || unit == 0 || size % unit != 0)
      fail("{}: {} is {}, and must be a multiple of {} above 0", operation(), name, size, unit);
  }
};

}  // namespace spate::kernels
