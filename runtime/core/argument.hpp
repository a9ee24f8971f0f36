#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <variant>

#include "spate/compiler/base/scalar.hpp"
#include "spate/runtime/core/buffer.hpp"

namespace spate {

/// A uniform's value: the bits of each component.
struct UniformValue {
  Scalar scalar = Scalar::U32;
  uint32_t components = 1;
  std::array<uint64_t, 4> bits{};
};

/// How a C++ type maps to a kernel's: `scalar`, `components`, and the unsigned `Bits` of one component.
template <typename T>
struct HostType {};

template <Scalar S, typename Unsigned>
struct HostScalar {
  static constexpr Scalar scalar = S;
  static constexpr uint32_t components = 1;
  using Bits = Unsigned;
};
// clang-format off
template <> struct HostType<bool> : HostScalar<Scalar::Bool, uint8_t> {};
template <> struct HostType<uint8_t> : HostScalar<Scalar::U8, uint8_t> {};
template <> struct HostType<uint16_t> : HostScalar<Scalar::U16, uint16_t> {};
template <> struct HostType<int32_t> : HostScalar<Scalar::I32, uint32_t> {};
template <> struct HostType<uint32_t> : HostScalar<Scalar::U32, uint32_t> {};
template <> struct HostType<int64_t> : HostScalar<Scalar::I64, uint64_t> {};
template <> struct HostType<uint64_t> : HostScalar<Scalar::U64, uint64_t> {};
template <> struct HostType<Half> : HostScalar<Scalar::F16, uint16_t> {};
template <> struct HostType<BFloat16> : HostScalar<Scalar::BF16, uint16_t> {};
template <> struct HostType<float> : HostScalar<Scalar::F32, uint32_t> {};
// clang-format on
template <typename T, size_t N>
  requires(N >= 2 && N <= 4 && HostType<T>::components == 1)
struct HostType<std::array<T, N>> : HostType<T> {
  static constexpr uint32_t components = N;
};

/// A scalar's C++ type, or a std::array of 2 to 4 of them.
template <typename T>
concept UniformType = requires { HostType<T>::scalar; };

template <UniformType T>
UniformValue uniform_value(const T& value) {
  using Host = HostType<T>;
  UniformValue result{.scalar = Host::scalar, .components = Host::components};
  const auto bits = std::bit_cast<std::array<typename Host::Bits, Host::components>>(value);
  for (uint32_t i = 0; i < Host::components; ++i) result.bits[i] = bits[i];
  return result;
}

/// A uniform of one recording whose value is set anew between replays.
struct DynamicSlot {
  uint64_t recording = 0;
  uint32_t word = 0;
  Scalar scalar = Scalar::U32;
  uint32_t components = 1;
};
template <typename T>
struct Dynamic : DynamicSlot {};

/// A buffer, a uniform's value or a dynamic uniform. A plain number converts too, and keeps its C++ type.
struct ArgumentValue : std::variant<Buffer, UniformValue, DynamicSlot> {
  using variant::variant;
  ArgumentValue(variant value) : variant(std::move(value)) {}
  template <UniformType T>
  ArgumentValue(const T& value) : variant(uniform_value(value)) {}
};

/// What a launcher takes for a uniform: a value that the recording bakes in, or a dynamic one.
template <typename T>
class Uniform {
 public:
  Uniform() : Uniform(T{}) {}
  Uniform(const T& value) : value_(uniform_value(value)) {}
  Uniform(const Dynamic<T>& dynamic) : value_(static_cast<const DynamicSlot&>(dynamic)) {}

  const ArgumentValue& value() const { return value_; }

 private:
  ArgumentValue value_;
};

struct Argument {
  std::string_view name;
  ArgumentValue value;
};

}  // namespace spate
