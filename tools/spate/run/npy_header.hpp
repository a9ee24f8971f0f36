#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spate::cli {

using Shape = std::vector<uint64_t>;

/// What precedes the elements in a NumPy .npy file.
struct NpyHeader {
  std::string dtype;  ///< The byte order, the kind and the size: "<f4".
  bool fortran_order = false;
  Shape shape;
};

/// Reads versions 1 to 3, and leaves the elements in `file`. Throws an Error that names the cause.
NpyHeader take_npy_header(std::string_view& file);

std::string npy_header_bytes(std::string_view dtype, const Shape& shape);

}  // namespace spate::cli
