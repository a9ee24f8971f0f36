#pragma once

#include <optional>

#include "spate/runtime/core/device.hpp"

namespace spate::cli {

/// The best that the kernels of ceilings.splash reach on a device, in a second.
struct Ceilings {
  double bytes = 0;                    ///< Of a copy, read and written together.
  double flops = 0;                    ///< In f32.
  std::optional<double> matrix_flops;  ///< From f16 with sums in f32, where matrix units are in use.
};

Ceilings measure_ceilings(Device& device);

}  // namespace spate::cli
