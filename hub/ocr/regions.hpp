#pragma once

#include <cstdint>
#include <span>

#include "spate/hub/ocr/geometry.hpp"

namespace spate::hub::ocr {

struct Region {
  Quad box;
  float score = 0;  ///< The mean of the odds in its core.
};

/// The detector gives, for each pixel, the odds that it lies in the core of a line. This finds those cores, and grows
/// each back to the size of its line. The boxes may overhang the picture.
std::vector<Region> regions_of(std::span<const float> odds, uint32_t width);

}  // namespace spate::hub::ocr
