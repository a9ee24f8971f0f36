#pragma once

#include <string>
#include <string_view>

#include "run/npy_header.hpp"
#include "spate/compiler/base/scalar.hpp"

namespace spate::cli {

/// Scalars as a device holds them, with the last index running fastest.
struct HostArray {
  Shape shape;
  std::string bytes;
};

/// Converts a .npy file's values to `scalar`. Throws an Error that names the cause, or the element that doesn't fit.
HostArray decode_npy(std::string_view file, Scalar scalar);

/// NumPy has no bf16, so that is widened to f32.
std::string encode_npy(const HostArray& array, Scalar scalar);

}  // namespace spate::cli
