#include "spate/tests/support/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include <fmt/format.h>

namespace spate::test {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

uint64_t mask_of(Scalar scalar) { return scalar == Scalar::Bool ? 1 : UINT64_MAX >> (64 - (8 * bytes_of(scalar))); }
int fraction_bits(Scalar scalar) { return scalar == Scalar::F32 ? 23 : scalar == Scalar::F16 ? 10 : 7; }
int lowest_exponent(Scalar scalar) { return scalar == Scalar::F16 ? -14 : -126; }

uint64_t random_value(Scalar scalar, std::mt19937_64& random) {
  const uint64_t bits = random();
  const uint64_t kind = random() % 4;
  if (kind == 0 || scalar == Scalar::Bool) return bits & mask_of(scalar);
  if (!is_float(scalar)) {
    const uint64_t small = (bits & mask_of(scalar)) >> (random() % (8 * uint64_t{bytes_of(scalar)}));
    return (kind == 1 ? 0 - small : small) & mask_of(scalar);
  }
  const double unit = std::ldexp(static_cast<double>(static_cast<int64_t>(bits)), -63);
  // Few digits make exact results, and ties.
  if (kind == 1) return bits_from(scalar, std::ldexp(std::round(unit * 4096), static_cast<int>(random() % 16) - 12));
  return bits_from(scalar, std::ldexp(unit, static_cast<int>(kind == 2 ? random() % 4 : (random() % 36) - 14)));
}

}  // namespace

uint64_t bits_from(Scalar scalar, double value) {
  switch (scalar) {
    case Scalar::F32: return std::bit_cast<uint32_t>(static_cast<float>(value));
    case Scalar::F16: return Half::from(value).bits;
    case Scalar::BF16: return BFloat16::from(static_cast<float>(value)).bits;
    default: return (value < 0 ? 0 - static_cast<uint64_t>(-value) : static_cast<uint64_t>(value)) & mask_of(scalar);
  }
}

double number_from(Scalar scalar, uint64_t bits) {
  switch (scalar) {
    case Scalar::F32: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case Scalar::F16: return Half{static_cast<uint16_t>(bits)}.value();
    case Scalar::BF16: return BFloat16{static_cast<uint16_t>(bits)}.value();
    case Scalar::I32: return static_cast<int32_t>(bits);
    case Scalar::I64: return static_cast<double>(static_cast<int64_t>(bits));
    default: return static_cast<double>(bits);
  }
}

std::string describe(Scalar scalar, uint64_t bits) {
  return fmt::format("{:.10g} ({:#x})", number_from(scalar, bits), bits);
}

bool is_subnormal(Scalar scalar, uint64_t bits) {
  const double size = std::fabs(number_from(scalar, bits));
  return is_float(scalar) && size > 0 && size < std::ldexp(1.0, lowest_exponent(scalar));
}

bool same_bits(Scalar scalar, uint64_t a, uint64_t b) {
  return a == b || (std::isnan(number_from(scalar, a)) && std::isnan(number_from(scalar, b)));
}

double ulps_from(Scalar scalar, uint64_t bits, double truth) {
  if (same_bits(scalar, bits, bits_from(scalar, truth))) return 0;
  const double value = number_from(scalar, bits);
  if (std::isnan(value) || !std::isfinite(truth)) return kInfinity;
  // Infinity stands one place past the largest float.
  const double limit = std::ldexp(1.0, 2 - lowest_exponent(scalar));
  const int exponent = std::max(truth == 0 ? INT32_MIN : std::ilogb(truth), lowest_exponent(scalar));
  return std::ldexp(std::fabs(std::clamp(value, -limit, limit) - truth), fraction_bits(scalar) - exponent);
}

std::vector<uint64_t> edge_values(Scalar scalar) {
  std::vector<uint64_t> values;
  const uint64_t top = (mask_of(scalar) / 2) + 1;
  if (is_float(scalar)) {
    for (const double size : {0.0, 0x1p-24, 0.5, 1.0, 2.0, 2.5, 3.0, 41.0, 100.0, 2051.0, 65520.0, 0x1p31, 0x1p32,
                              0x1p63, 0x1p64, kInfinity}) {
      values.insert(values.end(), {bits_from(scalar, size), bits_from(scalar, -size)});
    }
    const uint64_t infinity = bits_from(scalar, kInfinity);
    const uint64_t smallest_normal = uint64_t{1} << fraction_bits(scalar);
    values.insert(values.end(), {1, smallest_normal - 1, smallest_normal, infinity - 1, top - 1});
  } else {
    values = {0, 1, 2, 7, 8, 31, 32, 33, 63, 64, 65, 768, 0x1000001, 0xFFFFFFFF, top - 1, top, top + 1};
    values.insert(values.end(), {UINT64_MAX, UINT64_MAX - 1, UINT64_MAX - 6});
    for (uint64_t& value : values) value &= mask_of(scalar);
  }
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

std::vector<Operands> sample_operands(std::span<const Scalar> scalars, size_t random) {
  std::mt19937_64 generator(scalars.size());
  std::vector<Operands> rows(1);
  for (size_t i = 0; i < scalars.size(); ++i) {
    const std::vector<uint64_t> edges = edge_values(scalars[i]);
    std::vector<Operands> longer;
    for (Operands row : rows) {
      for (size_t n = 0; n < (i < 2 ? edges.size() : 2); ++n) {
        row.at(i) = edges[i < 2 ? n : generator() % edges.size()];
        longer.push_back(row);
      }
    }
    rows = std::move(longer);
  }
  for (size_t n = 0; n < random; ++n) {
    Operands& row = rows.emplace_back();
    for (size_t i = 0; i < scalars.size(); ++i) row.at(i) = random_value(scalars[i], generator);
    if (n % 4 != 0 || scalars.size() < 2 || !is_float(scalars.back())) continue;
    const double first = number_from(scalars[0], row[0]);
    const double cancelled = scalars.size() == 2 ? first : first * number_from(scalars[1], row[1]);
    row.at(scalars.size() - 1) = bits_from(scalars.back(), -cancelled) ^ (generator() % 4);
  }
  return rows;
}

}  // namespace spate::test
