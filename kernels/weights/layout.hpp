#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

// How a row of weights lies on a device. It takes as many bytes as in a file, apart from padding.
//
// A row of floats is padded with zeros to whole groups of 32. A quantised row is cut into planes, each padded to 16
// bytes, so that neighbouring invocations read neighbouring, aligned pieces:
//
//   codes    for each group 16 bytes, of which byte i holds the low nibbles of the codes i and 16 + i.
//            Of q8_0, two planes of whole codes: each group's first 16, then its last 16.
//   high     with 5 bits, a word for each group, whose byte b holds at bit q that of code 4q + b.
//            With 6 bits, two words, whose byte b holds at bit 2q those of code 4q + b, or of 16 + 4q + b.
//   scales   for each group an f16, and with q4_1 and q5_1 an f16 offset. Of q6_k, an i8 for each half of a group.
//            Of q4_k and q5_k, four words for each 8 groups: two f16s; then a nibble for each group in each of three
//            words, with the scale's low bits, the minimum's, and the high two of both.
//   blocks   of q6_k, an f16 for each 8 groups.
namespace spate::kernels {

enum class WeightType : uint8_t { F32, F16, BF16, Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q4_K, Q5_K, Q6_K };

/// The kernels' dtype, such as "q4_k".
std::string_view dtype_of(WeightType type);
std::optional<WeightType> weight_type_named(std::string_view dtype);

inline constexpr uint32_t kGroupColumns = 32;
/// Rows of weights, and the vectors that they multiply, are this long.
constexpr uint32_t padded(uint32_t count) { return (count + kGroupColumns - 1) / kGroupColumns * kGroupColumns; }

uint64_t row_bytes(WeightType type, uint32_t columns);

/// Lays out a row, which is given as GGUF stores it, over all of `row`. Throws an Error when the sizes don't agree.
void lay_out_row(WeightType type, uint32_t columns, std::span<const std::byte> stored, std::span<std::byte> row);

}  // namespace spate::kernels
