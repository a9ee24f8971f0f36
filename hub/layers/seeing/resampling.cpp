#include "spate/hub/layers/seeing/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace spate::hub::seeing {
namespace {

/// A filter widens as a picture shrinks, so that every pixel counts.
double stretch_between(uint32_t inputs, uint32_t outputs) { return std::max(1.0 * inputs / outputs, 1.0); }

double radius_of(Filter filter) {
  if (filter == Filter::Bilinear) return 1;
  return filter == Filter::Bicubic ? 2 : 3;
}

double sinc(double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }

double weight_at(double distance, Filter filter) {
  const double x = std::abs(distance);
  if (x >= radius_of(filter)) return 0;
  if (filter == Filter::Bilinear) return 1 - x;
  if (filter == Filter::Lanczos) return sinc(x) * sinc(x / 3);
  // The Catmull-Rom spline.
  return x < 1 ? (((1.5 * x) - 2.5) * x * x) + 1 : (((((2.5 - (0.5 * x)) * x) - 4) * x) + 2);
}

/// As many as leave the largest weight within a signed 16 bits.
uint32_t fraction_bits_for(double largest) {
  constexpr int kMostBits = 22;
  int bits = kMostBits;
  while (std::lround(std::ldexp(largest, bits)) > INT16_MAX) --bits;
  return bits;
}

}  // namespace

uint32_t Resampling::taps_between(uint32_t inputs, uint32_t outputs, Filter filter) {
  if (inputs == outputs) return 1;
  return (2 * static_cast<uint32_t>(std::ceil(radius_of(filter) * stretch_between(inputs, outputs)))) + 1;
}

Resampling Resampling::between(uint32_t inputs, uint32_t outputs, Filter filter) {
  Resampling result{.taps = taps_between(inputs, outputs, filter)};
  const size_t entry = result.taps + 2;
  const double step = 1.0 * inputs / outputs;
  const double shrink = 1 / stretch_between(inputs, outputs);
  const double reach = inputs == outputs ? 0.5 : radius_of(filter) * stretch_between(inputs, outputs);
  result.table.resize(outputs * entry);
  std::vector<double> weights(result.table.size());
  for (uint32_t output = 0; output < outputs; ++output) {
    const double centre = step * (output + 0.5);
    const auto nearest = [&](double at) { return static_cast<int32_t>(std::clamp<double>(at + 0.5, 0, inputs)); };
    const int32_t first = nearest(centre - reach);
    const int32_t count = std::min(nearest(centre + reach) - first, static_cast<int32_t>(result.taps));
    result.table[output * entry] = first;
    result.table[(output * entry) + 1] = count;
    const std::span own = std::span(weights).subspan((output * entry) + 2, count);
    double total = 0;
    for (int32_t i = 0; i < count; ++i) total += own[i] = weight_at((first + i - centre + 0.5) * shrink, filter);
    for (double& weight : own) weight /= total;
  }
  result.fraction_bits = fraction_bits_for(std::ranges::max(weights));
  const double unit = 1U << result.fraction_bits;
  for (size_t i = 0; i < weights.size(); ++i) result.table[i] += static_cast<int32_t>(std::lround(weights[i] * unit));
  return result;
}

}  // namespace spate::hub::seeing
