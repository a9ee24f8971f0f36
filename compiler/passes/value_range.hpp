#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

/// What every component of a number is sure to lie within. Bounds past 2^53 are rounded outwards.
struct Range {
  double low = 0;
  double high = 0;
  bool nan = false;  ///< It may also be NaN.

  bool holds(double number) const { return low <= number && number <= high; }
};

/// Found from the few instructions that lead to the value, so it is cheap, and knows nothing of what is in memory.
Range range_of(const ir::Module& module, ir::ValueId value);

}  // namespace spate::passes
