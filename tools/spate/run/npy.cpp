#include "run/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include <fmt/ranges.h>

#include "run/numbers.hpp"
#include "spate/compiler/base/fail.hpp"

namespace spate::cli {
namespace {

constexpr size_t kMostDimensions = 64;  // NumPy's own limit.

struct ElementType {
  char kind = 'f';  ///< NumPy's letter: b, i, u or f; or V for raw bytes, which is how it saves a bfloat16.
  size_t size = 4;

  bool operator==(const ElementType&) const = default;
};

ElementType element_type_of(Scalar scalar) {
  const char kind = scalar == Scalar::BF16 ? 'V' : is_float(scalar) ? 'f' : is_signed(scalar) ? 'i' : 'u';
  return {.kind = kind, .size = bytes_of(scalar)};
}

std::string_view describe_unusable(char kind) {
  switch (kind) {
    case 'c': return "complex numbers";
    case 'f': return "floats of an unusual size";
    case 'O': return "Python objects";
    case 'S':
    case 'U': return "text";
    case 'M':
    case 'm': return "dates or times";
    case 'V': return "raw bytes";
    default: return "elements of an unknown type";
  }
}

ElementType parse_element_type(std::string_view dtype, Scalar wanted) {
  std::string_view rest = dtype;
  if (!rest.empty() && std::string_view("<>|=").contains(rest.front())) rest.remove_prefix(1);
  if (rest.empty()) fail("its dtype {:?} names no type", dtype);
  ElementType type{.kind = rest.front(), .size = 0};
  const bool sized = std::from_chars(rest.begin() + 1, rest.end(), type.size).ptr == rest.end();
  const bool usual = sized && std::has_single_bit(type.size) && type.size <= 8;
  if (usual && (type.kind == 'i' || type.kind == 'u' || type.kind == (type.size == 1 ? 'b' : 'f'))) return type;
  if (usual && type == element_type_of(wanted)) return type;
  fail("it holds {} (dtype {:?}), which don't convert to {}; use astype before saving", describe_unusable(type.kind),
       dtype, name_of(wanted));
}

Number value_of(ElementType type, uint64_t bits) {
  const size_t spare_bits = 64 - 8 * type.size;
  if (type.kind == 'i') return static_cast<int64_t>(bits << spare_bits) >> spare_bits;
  if (type.kind != 'f') return bits;
  if (type.size == 2) return Half{static_cast<uint16_t>(bits)}.value();
  if (type.size == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

size_t count_elements(const NpyHeader& header, ElementType type, size_t bytes) {
  if (header.shape.size() > kMostDimensions) fail("it has {} dimensions", header.shape.size());
  Number needed = type.size;
  for (const uint64_t length : header.shape) needed *= length;
  if (needed != bytes) {
    fail("its shape ({}) of {:?} needs {:.0f} bytes, and {} follow the header", fmt::join(header.shape, ", "),
         header.dtype, needed, bytes);
  }
  return bytes / type.size;
}

/// Where the element that is number `index` in C's order lies in Fortran's, whose first index runs fastest.
size_t fortran_position(const Shape& shape, size_t index) {
  size_t position = 0;
  for (size_t axis = shape.size(); axis-- > 0;) {
    position = position * shape[axis] + index % shape[axis];
    index /= shape[axis];
  }
  return position;
}

}  // namespace

HostArray decode_npy(std::string_view file, Scalar scalar) {
  const NpyHeader header = take_npy_header(file);
  const ElementType type = parse_element_type(header.dtype, scalar);
  const size_t count = count_elements(header, type, file.size());
  const bool big_endian = header.dtype.starts_with('>');
  const bool same_type = type == element_type_of(scalar);
  if (same_type && !big_endian && !header.fortran_order) return {.shape = header.shape, .bytes = std::string(file)};

  HostArray array{.shape = header.shape};
  array.bytes.reserve(count * bytes_of(scalar));
  for (size_t index = 0; index < count; ++index) {
    uint64_t bits = element_at(file, header.fortran_order ? fortran_position(header.shape, index) : index, type.size);
    if (big_endian) bits = std::byteswap(bits) >> (64 - 8 * type.size);
    try {
      append_element(array.bytes, same_type ? bits : bits_for(scalar, value_of(type, bits)), bytes_of(scalar));
    } catch (const Error& error) {
      fail("element {} of this {:?} array: {}", index, header.dtype, error.what());
    }
  }
  return array;
}

std::string encode_npy(const HostArray& array, Scalar scalar) {
  if (scalar == Scalar::BF16) {
    HostArray widened{.shape = array.shape};
    for (size_t index = 0; index < array.bytes.size() / 2; ++index) {
      append_element(widened.bytes, element_at(array.bytes, index, 2) << 16, 4);
    }
    return encode_npy(widened, Scalar::F32);
  }
  const ElementType type = element_type_of(scalar);
  const std::string dtype = fmt::format("{}{}{}", type.size == 1 ? '|' : '<', type.kind, type.size);
  return npy_header_bytes(dtype, array.shape) + array.bytes;
}

}  // namespace spate::cli
