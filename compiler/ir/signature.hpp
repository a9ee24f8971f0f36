#pragma once

#include <optional>
#include <span>

#include "spate/compiler/ir/module.hpp"

namespace spate::ir {

/// A scalar or vector type, apart from any module. No components means no value.
struct Shape {
  Scalar scalar = Scalar::Bool;
  uint32_t count = 0;

  bool operator==(const Shape&) const = default;
};

/// The type that a letter of a signature stands for, given T. For P it is what the pointer points to.
Shape shape_of_letter(char letter, Shape generic);

/// T in an operation on these operands: the type of the first one, or what that points to.
Shape generic_shape(const Module& module, std::span<const ValueId> operands);

}  // namespace spate::ir
