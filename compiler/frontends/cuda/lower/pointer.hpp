#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include "spate/compiler/frontends/cuda/lower/shape.hpp"

namespace spate::cuda_frontend {

/// Names an object, or one inlined call, in the same way each time that a kernel is translated.
using Id = uint32_t;
inline constexpr Id kNull = 0;

/// A number of bytes: a constant, plus u32 indices times their strides. Each product wraps at 2^32 strides.
struct Offset {
  struct Term {
    ir::ValueId index;
    uint64_t stride = 0;
    const Shape* array = nullptr;  ///< The array that it subscripts, and so stays within; none for a pointer's step.
  };

  int64_t constant = 0;
  std::vector<Term> terms;

  bool is_zero() const { return constant == 0 && terms.empty(); }
  /// The most that it is sure to be a multiple of; 0 when it is zero.
  uint64_t granule() const;
  /// Removes the whole strides of the constant, and the chosen terms, which are multiples of it. Gives their count.
  ir::ValueId take(ir::Builder& builder, uint64_t stride, const std::function<bool(const Term&)>& chosen = {});
  /// How many strides it is, of one that divides its granule.
  ir::ValueId count(ir::Builder& builder, uint64_t stride) const;
};

/// The IR can't hold a pointer in a value, so this is known while translating: an object, and an offset into it.
struct Pointer {
  std::set<Id> roots;    ///< The objects that it may point into.
  ir::ValueId selector;  ///< With several, the u32 Id of the one that it does.
  Offset offset;

  ir::ValueId root(ir::Builder& builder) const;
  Pointer plus(int64_t bytes) const;
  /// The index is any integer.
  Pointer plus(ir::Builder& builder, ir::ValueId index, int64_t stride, const Shape* array = nullptr) const;
};

Pointer select_pointer(ir::Builder& builder, ir::ValueId condition, const Pointer& if_true, const Pointer& if_false);

/// The value of an expression: an IR value, a pointer, or the parts of any other split shape.
struct Operand {
  ir::ValueId value;
  Pointer pointer;
  std::vector<Operand> parts;
};

Operand zero_operand(ir::Builder& builder, const Shape& shape);
Operand join_operands(ir::Builder& builder, const Shape& shape, std::vector<Operand> parts);

}  // namespace spate::cuda_frontend
