#pragma once

#include <vector>

#include "spate/runtime/core/device.hpp"

namespace spate {

/// The ways in which the device can run tiles and matrices, from plain code (`None`) up to its best.
std::vector<MatrixUnits> matrix_levels(const Device& device);

/// The level that a device opens with: the one in SPATE_MATRIX_UNITS if it has that, or else its best. Where the
/// units are slower than plain code, as on a software driver, that is `None`.
MatrixUnits default_matrix_level(const Device& device);

/// Those that the kernel's code for the device uses. Throws an Error when the kernel doesn't fit the device.
MatrixUnits matrix_units_of(const Kernel& kernel, const DeviceInfo& device);

/// While it lives, what is selected and recorded for the device uses one of its levels, which `info().matrices` shows.
/// No other thread may use the device while one is made or destroyed. Throws an Error for a level that the device
/// lacks.
class MatrixUnitsInUse {
 public:
  MatrixUnitsInUse(Device& device, MatrixUnits level);
  MatrixUnitsInUse(const MatrixUnitsInUse&) = delete;
  MatrixUnitsInUse& operator=(const MatrixUnitsInUse&) = delete;
  ~MatrixUnitsInUse();

 private:
  Device& device_;
  MatrixUnits before_;
};

}  // namespace spate
