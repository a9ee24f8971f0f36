#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "spate/compiler/ir/evaluate.hpp"

// Abstract numbers, which have no type until they meet one.
//
// A local `let` or a function's parameter *settles* one: from there on it computes as the i32 or the f32 that it is
// alone, and yet a partner of another type may still take it in, where an i32 or an f32 would be an error.
namespace spate::dsl {

/// Holds every i64 and every u64.
__extension__ using Wide = __int128;

struct Integer {
  /// How it came about, which decides what happens in a type that holds its bits but not its value.
  enum class Origin : uint8_t { Written, Computed, BitPattern };

  Wide exact = 0;
  Origin origin = Origin::Written;
  std::optional<int32_t> settled;  ///< The same steps, taken in i32.

  /// What it is when no type is asked of it.
  Wide alone() const { return settled ? *settled : exact; }
};

/// The same steps taken in each float type, since an expression takes its type first and is then folded.
struct Real {
  static constexpr std::array kTypes{Scalar::F32, Scalar::F16, Scalar::BF16};

  std::array<uint64_t, kTypes.size()> bits{};
  bool settled = false;

  static Real from(double value);
  static Real from(const Integer& value);
  ir::Literal in(Scalar type) const;
};

Integer settle(Integer value);
Real settle(const Real& value);

bool fits(Wide value, Scalar type);
/// Whether a type of that width, signed or not, holds it.
bool fits_bits(Wide value, Scalar type);
/// Wraps to an integer type, and rounds to a float one.
ir::Literal literal_from(Wide value, Scalar type);
ir::Literal literal_from(bool value);
/// The value of a scalar integer.
Wide value_of(const ir::Literal& literal);
std::string to_text(Wide value);

/// Whether it gives an abstract integer from abstract integers.
bool stays_integer(ir::Op op);
/// None when the result needs more than 64 bits, or a shift's count is negative.
std::optional<Integer> compute(ir::Op op, std::span<const Integer> operands);
bool compare(ir::Op op, Wide left, Wide right);
/// For any operation from floats to a float.
Real compute(ir::Op op, std::span<const Real> operands);

}  // namespace spate::dsl
