#include "values.hpp"

#include <array>
#include <cmath>
#include <vector>

#include <fmt/format.h>

#include "spate/tests/support/numbers.hpp"

namespace spate::test::differential {
namespace {

uint64_t any_bits(Random& random, Scalar scalar) {
  static const auto edges = [] {
    std::array<std::vector<uint64_t>, kScalarCount> all;
    for (uint32_t i = 0; i < kScalarCount; ++i) all.at(i) = edge_values(static_cast<Scalar>(i));
    return all;
  }();
  const uint32_t width = 8 * bytes_of(scalar);
  const uint64_t bits = random.next() >> (64 - width);
  const uint32_t kind = random.below(6);
  if (kind < 2) return random.pick(edges.at(static_cast<size_t>(scalar)));
  if (kind == 2) return bits;
  if (!is_float(scalar)) {
    const uint64_t small = bits >> random.below(width);
    return kind == 3 ? (0 - small) & (UINT64_MAX >> (64 - width)) : small;
  }
  const double unit = std::ldexp(static_cast<double>(random.below(1U << 25)), -24) - 1;
  // Few digits make exact results, and ties.
  if (kind == 3) return bits_from(scalar, std::round(unit * 32) / 4);
  return bits_from(scalar, std::ldexp(unit, static_cast<int>(random.below(kind == 4 ? 4 : 16))));
}

}  // namespace

std::string Shape::name() const {
  if (count == 1) return std::string(name_of(scalar));
  if (scalar == Scalar::F16) return fmt::format("vec{}h", count);
  return fmt::format("vec{}{}", count, bytes_of(scalar) == 4 ? name_of(scalar).substr(0, 1) : name_of(scalar));
}

double smallest_normal(Scalar scalar) { return scalar == Scalar::F16 ? 0x1p-14 : 0x1p-126; }

uint64_t random_bits(Random& random, Scalar scalar) {
  if (scalar == Scalar::Bool) return random.below(2);
  const uint64_t bits = any_bits(random, scalar);
  return is_subnormal(scalar, bits) ? 0 : bits;
}

std::string literal(Scalar scalar, uint64_t bits) {
  const double number = number_from(scalar, bits);
  switch (scalar) {
    case Scalar::Bool: return bits != 0 ? "true" : "false";
    case Scalar::U32: return fmt::format("{}u", bits);
    case Scalar::I32: return fmt::format("i32({})", static_cast<int32_t>(bits));
    case Scalar::U64: return fmt::format("u64({:#x})", bits);
    case Scalar::I64: return fmt::format("i64(u64({:#x}))", bits);
    default:
      if (std::isfinite(number)) return fmt::format("{}({:#})", name_of(scalar), number);
      return fmt::format("{}(asfloat(u32({:#x})))", name_of(scalar), bits_from(Scalar::F32, number));
  }
}

}  // namespace spate::test::differential
