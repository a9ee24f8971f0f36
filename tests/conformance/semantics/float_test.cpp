// Every float operation against libm and plain C++, in each mode.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "float_cases.hpp"
#include "sweep.hpp"

namespace spate::test {
namespace {

using enum Scalar;

/// Exact mode's functions; tan is the quotient of two of them.
constexpr double kSharedUlps = 3;
constexpr double kSharedTanUlps = 5;
/// Vulkan lets a driver's sin and cos be 2^-11 off, and its tan and inverse functions are built on such.
constexpr double kFastError = 0x1p-9;

double smallest_normal(Scalar scalar) { return scalar == F16 ? 0x1p-14 : 0x1p-126; }

/// Whether the mode promises anything for these operands. What happens to subnormals is the device's choice.
bool is_promised(const FloatCase& one, const Floats& x, FloatMode mode) {
  const bool three = one.text.contains(", c");
  const size_t operands = three ? 3 : one.text.contains(" b") ? 2 : 1;
  const bool whole_vector = one.kind == Kind::Compound;
  const bool moderate = whole_vector || (mode != FloatMode::Exact && one.text.starts_with("fma"));
  const double limit = x.scalar == F16 ? 0x1p5 : 0x1p24;
  for (size_t i = 0; i < (whole_vector ? x.vector.size() : 1); ++i) {
    for (size_t n = 0; n < operands; ++n) {
      const double size = std::fabs(x.at(x.index + i, n));
      if (size != 0 && size < smallest_normal(x.scalar)) return false;
      if (moderate && !(size > 1 / limit && size < limit)) return false;
    }
  }
  // A driver may multiply by the reciprocal.
  const bool huge_divisor = std::isfinite(x.b) && std::fabs(x.b) > 1 / smallest_normal(x.scalar);
  return mode == FloatMode::Exact || one.text != "a / b" || !huge_divisor;
}

uint64_t integer_bits(Scalar scalar, double saturated) {
  const uint32_t digits = (bytes_of(scalar) * 8) - (is_signed(scalar) ? 1 : 0);
  return saturated == std::exp2(digits) ? UINT64_MAX >> (64 - digits) : bits_from(scalar, saturated);
}

bool is_right(const FloatCase& one, const Floats& x, FloatMode mode, double truth, uint64_t actual) {
  const Scalar result = one.result.value_or(x.scalar);
  if (!is_float(result)) return actual == integer_bits(result, truth);
  const double value = number_from(result, actual);
  const double rounded = number_from(result, bits_from(result, truth));
  if (value == 0 && rounded != 0 && std::fabs(truth) < smallest_normal(result) * 1.001) return true;
  if (mode == FloatMode::Fast) return std::fabs(value - truth) <= kFastError * std::max(std::fabs(truth), 1.0);
  if (mode == FloatMode::Exact) {
    if (one.kind != Kind::Approximate) return same_bits(result, actual, bits_from(result, truth));
    return ulps_from(result, actual, truth) <= (one.text == "tan(a)" ? kSharedTanUlps : kSharedUlps);
  }
  if (value == rounded || ulps_from(result, actual, truth) <= one.ulps) return true;
  const double past_largest = result == F16 ? 0x1p16 : 0x1p128;
  return one.slack != nullptr && std::isfinite(truth) &&
         std::fabs(std::clamp(value, -past_largest, past_largest) - truth) <= one.slack(x);
}

class FloatSweep {
 public:
  using Filter = bool (*)(const FloatCase&);

  FloatSweep(Scalar scalar, SweepShape shape, Filter wanted = nullptr)
      : scalar_(scalar), shape_(shape), sweep_(gather(wanted), shape) {}

  void expect(Device& device, const std::vector<Operands>& rows) const {
    std::vector<size_t> checked(cases_.size());
    sweep_.expect(device, rows, [&](size_t e, size_t row, uint64_t actual) -> std::optional<std::string> {
      const FloatCase& one = cases_[e];
      const Floats x = operands_at(rows, row);
      if (!is_promised(one, x, shape_.mode)) return std::nullopt;
      ++checked[e];
      const double truth = one.reference(x);
      if (is_right(one, x, shape_.mode, truth, actual)) return std::nullopt;
      const Scalar result = one.result.value_or(scalar_);
      return describe(result, is_float(result) ? bits_from(result, truth) : integer_bits(result, truth));
    });
    for (size_t e = 0; e < cases_.size(); ++e) EXPECT_GT(checked[e], 10) << cases_[e].text;
  }

  void expect_same_bits(Device& device, Device& oracle, const std::vector<Operands>& rows) const {
    const auto wanted = sweep_.run(oracle, rows);
    sweep_.expect(device, rows, [&](size_t e, size_t row, uint64_t actual) -> std::optional<std::string> {
      const uint64_t expected = wanted[e][row];
      const Scalar result = cases_[e].result.value_or(scalar_);
      const bool either_subnormal = is_subnormal(result, expected) || is_subnormal(result, actual);
      const bool promised = is_promised(cases_[e], operands_at(rows, row), shape_.mode) && !either_subnormal;
      if (!promised || same_bits(result, actual, expected)) return std::nullopt;
      return fmt::format("{} as on {}", describe(result, expected), name_of(oracle.info().backend));
    });
  }

 private:
  std::vector<Expression> gather(Filter wanted) {
    std::vector<Expression> expressions;
    for (const FloatCase& one : float_cases()) {
      if ((one.text.starts_with("cross") && shape_.width != 3) || (wanted != nullptr && !wanted(one))) continue;
      cases_.push_back(one);
      expressions.push_back({one.text, scalar_, one.result.value_or(scalar_)});
    }
    return expressions;
  }

  Floats operands_at(const std::vector<Operands>& rows, size_t row) const {
    const size_t component = row % shape_.width;
    return {scalar_, std::span(rows).subspan(row - component, shape_.width), component};
  }

  Scalar scalar_;
  SweepShape shape_;
  std::vector<FloatCase> cases_;
  Sweep sweep_;
};

bool is_approximate(const FloatCase& one) { return one.kind == Kind::Approximate; }
bool is_not_approximate(const FloatCase& one) { return !is_approximate(one); }

const FloatSweep& exact_functions() {
  static const FloatSweep kSweep(F32, {.mode = FloatMode::Exact}, is_approximate);
  return kSweep;
}

using FloatOperations = BackendTest;
SPATE_ON_EVERY_BACKEND(FloatOperations);

TEST_P(FloatOperations, OfF32) {
  static const std::array<FloatSweep, 2> kSweeps{{{F32, {.width = 1}}, {F32, {.width = 3}}}};
  for (const FloatSweep& sweep : kSweeps) sweep.expect(device(), sweep_rows(F32, 1500));
}

TEST_P(FloatOperations, OfF16) {
  static const FloatSweep kSweep(F16, {.width = 2});
  kSweep.expect(device(), sweep_rows(F16, 1500));
}

TEST_P(FloatOperations, OfBf16) {
  static const FloatSweep kSweep(BF16, {.width = 1});
  kSweep.expect(device(), sweep_rows(BF16, 500));
}

TEST_P(FloatOperations, InFastModeOnOrdinaryOperands) {
  static const FloatSweep kSweep(F32, {.width = 3, .mode = FloatMode::Fast},
                                 [](const FloatCase& one) { return one.result != F16; });
  const std::vector<float> numbers = random_floats(900, 1, 0.1F, 0.9F);
  std::vector<Operands> rows(numbers.size() / 3);
  for (size_t i = 0; i < numbers.size(); ++i) rows[i / 3].at(i % 3) = bits_from(F32, numbers[i]);
  kSweep.expect(device(), rows);
}

TEST_P(FloatOperations, InExactModeGiveTheBitsOfPlainCpp) {
  static const FloatSweep kSingles(F32, {.width = 3, .mode = FloatMode::Exact}, is_not_approximate);
  static const FloatSweep kHalves(F16, {.width = 1, .mode = FloatMode::Exact}, is_not_approximate);
  kSingles.expect(device(), sweep_rows(F32, 1500));
  kHalves.expect(device(), sweep_rows(F16, 1500));
}

TEST_P(FloatOperations, InExactModeRoundDivisionRootAndFmaCorrectly) {
  static const FloatSweep kSweep(F32, {.mode = FloatMode::Exact}, [](const FloatCase& one) {
    return one.text == "a / b" || one.text == "sqrt(a)" || one.text == "fma(a, b, c)";
  });
  kSweep.expect(device(), sweep_rows(F32, 30000));
}

TEST_P(FloatOperations, InExactModeShareAccurateFunctions) {
  exact_functions().expect(device(), sweep_rows(F32, 3000));
}

TEST_P(FloatOperations, InExactModeShareTheirFunctionsBits) {
  if (backend() == Backend::Cpu) GTEST_SKIP() << "the cpu back end is the oracle here";
  exact_functions().expect_same_bits(device(), Device::shared(Backend::Cpu), sweep_rows(F32, 3000));
}

}  // namespace
}  // namespace spate::test
