#include "spate/hub/picture/formats.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/base/huge_pages.hpp"

namespace spate::hub::pictures {

Picture picture_of_size(uint32_t width, uint32_t height) {
  const uint64_t pixels = uint64_t{width} * height;
  if (pixels > kMostPixels) fail("too large: {} by {} pixels, and the limit is {} in all", width, height, kMostPixels);
  if (std::max(width, height) > kLongestPictureSide)
    fail("too long: {} by {} pixels, and a side can have {}", width, height, kLongestPictureSide);
  Picture picture{.width = width, .height = height};
  reserve_to_fill(picture.rgb, 3 * pixels);
  return picture;
}

void append_opaque(Stored& stored, std::span<const uint8_t> rgba, Reading reading) {
  const unsigned ground = reading == Reading::OverWhite ? 255 : 0;
  Picture& picture = stored.picture;
  size_t to = picture.rgb.size();
  picture.rgb.resize(to + (rgba.size() / 4 * 3));
  for (size_t from = 0; from < rgba.size(); from += 4) {
    const unsigned alpha = rgba[from + 3];
    const unsigned behind = ground * (255 - alpha);
    stored.has_clear_parts |= alpha != 255;
    if (alpha != 0) stored.lightness += (299 * rgba[from]) + (587 * rgba[from + 1]) + (114 * rgba[from + 2]) - 128000;
    for (size_t channel = 0; channel < 3; ++channel)
      picture.rgb[to++] = static_cast<uint8_t>(((rgba[from + channel] * alpha) + behind + 127) / 255);
  }
}

}  // namespace spate::hub::pictures
