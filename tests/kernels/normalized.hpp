#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "support.hpp"

namespace spate::test {

/// (x - mean) / sqrt(variance + epsilon), where the mean is 0 unless `centered`. The sums are trees, so the error
/// allows for 32 roundings however long the row is; those of the mean count for more as the mean outgrows the spread.
inline std::vector<Estimate> normalized(std::span<const double> row, double epsilon, bool centered = true) {
  const auto count = static_cast<double>(row.size());
  double mean = 0;
  for (const double x : row) mean += centered ? x / count : 0;
  double variance = 0;
  for (const double x : row) variance += (x - mean) * (x - mean) / count;
  const double spread = std::sqrt(variance + epsilon);

  std::vector<Estimate> result;
  for (const double x : row) {
    const double value = (x - mean) / spread;
    result.push_back({value, 0x1p-19 * (1 + std::abs(value) + (std::abs(mean) / spread))});
  }
  return result;
}

inline Estimate scaled_and_shifted(Estimate x, double gain, double shift) {
  const double product = x.value * gain;
  return {product + shift, (x.error * std::abs(gain)) + (0x1p-22 * (std::abs(product) + std::abs(shift)))};
}

}  // namespace spate::test
