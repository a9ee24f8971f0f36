#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/package/kernel.hpp"

namespace spate {

inline constexpr uint32_t kPackageVersion = 1;

struct Package {
  std::vector<CompiledKernel> kernels;

  bool operator==(const Package&) const = default;
};

/// The bytes of a .spate file. The same package gives the same bytes.
std::string encode_package(const Package& package);

/// Throws an Error, which calls the package `name`, when the bytes are no package, damaged, or from a later version.
/// Every index and offset in the result is in range.
Package decode_package(std::string_view bytes, const std::string& name);

}  // namespace spate
