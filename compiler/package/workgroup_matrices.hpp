#pragma once

#include <array>
#include <cstdint>

/// What MatrixUnits::CooperativeMatrix2 promises of matrices that a whole workgroup holds, for each 16-bit float among
/// the device's shapes. A device is given that level only if it offers at least this much.
namespace spate::workgroup_matrices {

/// A workgroup of this size multiplies [m, k] by [k, n], or any multiples of them.
struct Grain {
  uint32_t invocations = 0;
  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;
};
inline constexpr std::array kGrains{Grain{128, 32, 16, 16}, Grain{256, 32, 32, 16}};

inline constexpr uint32_t kLongestSide = 512;
/// Workgroup memory that the kernel leaves to the driver.
inline constexpr uint32_t kReservedBytes = 8192;

}  // namespace spate::workgroup_matrices
