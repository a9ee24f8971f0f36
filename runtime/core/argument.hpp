#pragma once

#include <array>
#include <cstdint>
#include <string_view>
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

/// T is a scalar's C++ type, or a std::array of 2 to 4 of them.
template <typename T>
UniformValue uniform_value(const T& value);

/// A uniform of one recording whose value is set anew between replays.
struct DynamicSlot {
  uint64_t recording = 0;
  uint32_t word = 0;
  Scalar scalar = Scalar::U32;
  uint32_t components = 1;
};
template <typename T>
struct Dynamic : DynamicSlot {};

/// What a launcher takes for a uniform: a value that the recording bakes in, or a dynamic one.
template <typename T>
class Uniform;

struct Argument {
  std::string_view name;
  std::variant<Buffer, UniformValue, DynamicSlot> value;
};

}  // namespace spate
