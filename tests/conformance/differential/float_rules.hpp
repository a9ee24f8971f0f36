#pragma once

#include <array>
#include <string_view>

#include "case.hpp"
#include "spate/compiler/ir/op.hpp"

namespace spate::test::differential {

/// For a few sums and products of moderate operands, however they are fused or ordered.
inline constexpr Tolerance kSumTolerance{.ulps = 32, .floor = 1};

/// How to use an operation on floats so that docs/semantics.md promises its result.
struct FloatRule {
  /// Patterns for Expressions::fill. The first also serves for those left out.
  std::array<std::string_view, 3> operands{"$x"};
  bool may_underflow = false;
  Tolerance tolerance;

  std::string_view operand(size_t i) const { return operands.at(i).empty() ? operands[0] : operands.at(i); }
};

FloatRule float_rule(const ir::OpInfo& op, Scalar scalar, bool exact);

}  // namespace spate::test::differential
