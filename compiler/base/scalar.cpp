#include "spate/compiler/base/scalar.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

namespace spate {
namespace {

struct ScalarInfo {
  std::string_view name;
  uint32_t bytes;
};

constexpr std::array<ScalarInfo, kScalarCount> kScalars{{{"bool", 4},
                                                         {"i32", 4},
                                                         {"u32", 4},
                                                         {"f32", 4},
                                                         {"f16", 2},
                                                         {"bf16", 2},
                                                         {"i64", 8},
                                                         {"u64", 8},
                                                         {"u8", 1},
                                                         {"u16", 2}}};

}  // namespace

std::string_view name_of(Scalar scalar) { return kScalars.at(std::to_underlying(scalar)).name; }

std::optional<Scalar> scalar_named(std::string_view name) {
  const auto* found = std::ranges::find(kScalars, name, &ScalarInfo::name);
  if (found == kScalars.end()) return std::nullopt;
  return static_cast<Scalar>(found - kScalars.begin());
}

uint32_t bytes_of(Scalar scalar) { return kScalars.at(std::to_underlying(scalar)).bytes; }

Half Half::from(double value) {
  const uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  const double size = std::fabs(value);
  if (std::isnan(value)) return {static_cast<uint16_t>(sign | 0x7E00)};
  if (size >= 65520.0) return {static_cast<uint16_t>(sign | 0x7C00)};
  // Counting in units of the last place lets a carry run on into the exponent.
  const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
  const auto units = static_cast<uint32_t>(std::nearbyint(std::ldexp(size, 10 - exponent)));
  return {static_cast<uint16_t>(sign | ((static_cast<uint32_t>(exponent + 14) << 10) + units))};
}

float Half::value() const {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t size = bits & 0x7FFFU;
  if (size >= 0x7C00) return std::bit_cast<float>(sign | 0x7F800000 | (size << 13));
  const float magnitude =
      size < 0x400 ? static_cast<float>(size) * 0x1p-24F : std::bit_cast<float>((size << 13) + (112U << 23));
  return sign != 0 ? -magnitude : magnitude;
}

BFloat16 BFloat16::from(float value) {
  const auto word = std::bit_cast<uint32_t>(value);
  if (std::isnan(value)) return {static_cast<uint16_t>((word >> 16) | 0x40)};
  return {static_cast<uint16_t>((word + 0x7FFF + ((word >> 16) & 1)) >> 16)};
}

float BFloat16::value() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

}  // namespace spate
