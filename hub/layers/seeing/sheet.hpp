#pragma once

#include "spate/hub/layers/seeing/resampling.hpp"
#include "spate/hub/picture/picture.hpp"
#include "spate/kernels/vision/vision.hpp"

namespace spate::hub::seeing {

struct Size {
  uint32_t width = 0;
  uint32_t height = 0;

  uint64_t area() const { return uint64_t{width} * height; }
  bool operator==(const Size&) const = default;
};

/// What a model's processor makes of one picture.
struct Tiling {
  std::vector<Size> sizes;  ///< It is resized to each in turn. The last is cut into tiles.
  Size tile;
  bool overview = false;  ///< The last size, shrunk to one tile, follows the others.
  Filter filter = Filter::Bicubic;

  uint32_t across() const { return sizes.back().width / tile.width; }
  uint32_t down() const { return sizes.back().height / tile.height; }
  uint32_t tiles() const { return (across() * down()) + (overview ? 1 : 0); }
};

/// A picture goes to the device in bands of about this size, however large it is.
inline constexpr uint64_t kBandBytes = 48 << 20;

/// Resizes a picture on the device, and gives its tiles side by side. An overview starts a row of its own.
kernels::Pixels make_sheet(Device& device, const Registry& registry, const Picture& picture, const Tiling& tiling,
                           uint64_t band_bytes = kBandBytes);

/// The most device memory that `make_sheet` takes, its result included.
uint64_t sheet_bytes(const Picture& picture, const Tiling& tiling);

}  // namespace spate::hub::seeing
