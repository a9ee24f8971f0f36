#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/numbers.hpp"

namespace spate::test {

/// Splash text in `a`, `b` and `c`. `$f32(x)` stands for the constructor of that scalar at the sweep's width.
struct Expression {
  std::string text;
  Scalar operands = Scalar::F32;
  Scalar result = operands;  ///< A bool comes back as a u32, and a scalar fills the vector.
  /// An operand that has one is a constant, and is not read from the buffer.
  std::array<std::optional<uint64_t>, 3> constants;
};

struct SweepShape {
  uint32_t width = 1;
  FloatMode mode = FloatMode::Default;
};

/// One kernel that computes many expressions on many rows of operands; `width` rows make up each vector.
class Sweep {
 public:
  Sweep(std::vector<Expression> expressions, SweepShape shape);

  /// The results' bits, by expression and row. The number of rows is a multiple of the width.
  std::vector<std::vector<uint64_t>> run(Device& device, const std::vector<Operands>& rows) const;

  /// Says what was expected, if that isn't `actual`.
  using Judge = std::function<std::optional<std::string>(size_t expression, size_t row, uint64_t actual)>;
  /// Fails once for each expression that has wrong results, with their number and the first few.
  void expect(Device& device, const std::vector<Operands>& rows, const Judge& judge) const;

 private:
  std::vector<Expression> expressions_;
  SweepShape shape_;
  Kernel kernel_;
};

/// Edge and random operands of one type, in a number that every width divides.
std::vector<Operands> sweep_rows(Scalar scalar, size_t random);

/// The builtins that the sweeps of integers and of floats call, as text.
std::string swept_integer_text();
std::string swept_float_text();

}  // namespace spate::test
