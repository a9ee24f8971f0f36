#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "spate/runtime/registry/registry.hpp"

namespace spate::kernels {

/// A stack of row-major matrices. Strides count elements, and 0 stands for no gaps.
struct Operand {
  Operand() = default;
  Operand(Buffer numbers, uint32_t between_rows = 0, uint32_t between_layers = 0)
      : buffer(std::move(numbers)), row_stride(between_rows), layer_stride(between_layers) {}
  template <std::derived_from<Buffer> Numbers>
  Operand(const Numbers& numbers) : buffer(numbers) {}

  Buffer buffer;
  uint32_t row_stride = 0;
  uint32_t layer_stride = 0;
};

/// Every size is at least 1.
struct Extent {
  uint32_t layers = 1;
  uint32_t rows = 1;
  uint32_t columns = 1;
};

/// Checks an operation's operands. Errors name the operation, the operand and the numbers.
class OperandChecker {
 public:
  /// Throws an Error unless the launch names a float dtype.
  OperandChecker(std::string_view operation, const Launch& launch);

  std::string_view operation() const { return operation_; }
  Scalar scalar() const { return scalar_; }
  /// None may be 0.
  void sizes(std::initializer_list<std::pair<std::string_view, uint32_t>> named) const;
  /// Kernels can index that many elements.
  void indexable(std::string_view name, Extent extent) const;
  /// Gives the operand with its strides filled in, and its buffer cut to the elements that they reach.
  Operand input(std::string_view name, Operand operand, Extent extent) const;
  /// The same, and no two elements may share a place.
  Operand output(std::string_view name, Operand operand, Extent extent) const;
  /// For a buffer that may be none.
  Buffer optional(std::string_view name, const Buffer& buffer, uint32_t count) const;

 private:
  std::string_view operation_;
  Scalar scalar_;
};

/// About how many workgroups it takes to give each multiprocessor one.
uint32_t workgroups_to_fill(const DeviceInfo& device);

/// For a pass that helps another, whose variant the launch may name.
Launch in_any_variant(Launch launch);

constexpr uint64_t ceil_div(uint64_t count, uint64_t each) { return (count + each - 1) / each; }

}  // namespace spate::kernels
