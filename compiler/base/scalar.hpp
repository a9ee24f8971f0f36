#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace spate {

/// Packages store these numbers: add at the end. U8 and U16 are only stored and converted, never computed with.
enum class Scalar : uint8_t { Bool, I32, U32, F32, F16, BF16, I64, U64, U8, U16 };
inline constexpr uint32_t kScalarCount = 10;

std::string_view name_of(Scalar scalar);
std::optional<Scalar> scalar_named(std::string_view name);
/// In memory. A bool, which buffers and uniforms never hold, counts as four.
uint32_t bytes_of(Scalar scalar);

constexpr bool is_float(Scalar s) { return s == Scalar::F32 || s == Scalar::F16 || s == Scalar::BF16; }
constexpr bool is_signed(Scalar s) { return s == Scalar::I32 || s == Scalar::I64; }
constexpr bool is_integer(Scalar s) { return s != Scalar::Bool && !is_float(s); }

/// An IEEE half as it is stored. Conversions round to nearest even, and keep subnormals.
struct Half {
  uint16_t bits = 0;

  static Half from(double value);
  float value() const;
};

/// The upper half of an f32, as it is stored.
struct BFloat16 {
  uint16_t bits = 0;

  static BFloat16 from(float value);
  float value() const;
};

}  // namespace spate
