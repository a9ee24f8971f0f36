#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spate/tests/support/numbers.hpp"

namespace spate::test {

/// One component's operands, and the vectors that they are part of.
struct Floats {
  Floats(Scalar type, std::span<const Operands> rows, size_t component);

  /// Rounded to the type.
  double r(double x) const { return number_from(scalar, bits_from(scalar, x)); }
  /// Operand n of component i, counting round the vector.
  double at(size_t i, size_t n) const { return number_from(scalar, vector[i % vector.size()].at(n)); }
  /// The distance from 1 to the next float.
  double epsilon() const { return scalar == Scalar::F32 ? 0x1p-23 : scalar == Scalar::F16 ? 0x1p-10 : 0x1p-7; }

  Scalar scalar;
  std::span<const Operands> vector;
  size_t index;
  double a, b, c;
};

enum class Kind : uint8_t {
  Basic,        ///< One rounding at most.
  Compound,     ///< Several steps, so it is checked only where none of them overflows or underflows.
  Approximate,  ///< Not correctly rounded even in exact mode.
};

struct FloatCase {
  std::string text;
  /// The true value; of a compound operation, what rounding each step gives.
  double (*reference)(const Floats&);
  Kind kind = Kind::Basic;
  /// The default mode's error is within either of these, which are what Vulkan promises where it is relied on.
  double ulps = 0;
  double (*slack)(const Floats&) = nullptr;
  std::optional<Scalar> result;
};

const std::vector<FloatCase>& float_cases();

}  // namespace spate::test
