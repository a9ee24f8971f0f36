#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/base/scalar.hpp"

namespace spate::cli {

/// Holds every 64-bit integer and every double exactly.
using Number = long double;

/// Rounds to a float type. Throws an Error when the value is out of the type's range, or, for an integer type, isn't
/// whole.
uint64_t bits_for(Scalar scalar, Number value);

/// The bits of a number, or of each one in "[1, 2, 3]". Throws an Error.
uint64_t parse_scalar(Scalar scalar, std::string_view text);
std::vector<uint64_t> parse_list(Scalar scalar, std::string_view text);

// Elements of `size` bytes, little-endian as on every device.
void append_element(std::string& bytes, uint64_t bits, size_t size);
uint64_t element_at(std::string_view bytes, size_t index, size_t size);

}  // namespace spate::cli
