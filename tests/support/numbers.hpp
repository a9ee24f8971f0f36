#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "spate/compiler/base/scalar.hpp"

// Operands for tests of arithmetic, each as its bits, zero-extended.
namespace spate::test {

/// A float's bits from a number, rounded to nearest even; an integer's, wrapped.
uint64_t bits_from(Scalar scalar, double value);
double number_from(Scalar scalar, uint64_t bits);
/// "2.5 (0x40200000)".
std::string describe(Scalar scalar, uint64_t bits);

bool is_subnormal(Scalar scalar, uint64_t bits);
/// Any NaN is the same as any other.
bool same_bits(Scalar scalar, uint64_t a, uint64_t b);
/// How far a float is from the true value, in units of that value's last place. Infinite when only one is NaN.
double ulps_from(Scalar scalar, uint64_t bits, double truth);

/// Where operations on the type change their behaviour: zeros, limits, ties, infinities, NaN.
std::vector<uint64_t> edge_values(Scalar scalar);

using Operands = std::array<uint64_t, 3>;
/// Every combination of edge values (for three operands, a sample), then `random` seeded rows of all magnitudes,
/// in some of which the operands nearly cancel.
std::vector<Operands> sample_operands(std::span<const Scalar> scalars, size_t random);

}  // namespace spate::test
