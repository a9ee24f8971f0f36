#pragma once

#include <cstdint>
#include <string>

#include "random.hpp"
#include "spate/compiler/base/scalar.hpp"

namespace spate::test::differential {

/// A scalar or a vector type.
struct Shape {
  Scalar scalar = Scalar::U32;
  uint32_t count = 1;

  std::string name() const;
  uint32_t bytes() const { return bytes_of(scalar) * count; }
  uint32_t stride() const { return bytes_of(scalar) * (count == 3 ? 4 : count); }
  Shape of(Scalar other) const { return {other, count}; }
  bool operator==(const Shape&) const = default;
};

double smallest_normal(Scalar scalar);
/// An edge case, or a number of any magnitude; never a subnormal.
uint64_t random_bits(Random& random, Scalar scalar);
/// A Splash expression of that type and value.
std::string literal(Scalar scalar, uint64_t bits);

}  // namespace spate::test::differential
