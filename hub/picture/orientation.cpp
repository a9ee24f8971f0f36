#include "spate/hub/picture/orientation.hpp"

#include <algorithm>

namespace spate::hub::pictures {
namespace {

/// The block is a TIFF: a byte order, 42, and the place of a table. That has a count, then entries of 12 bytes: a tag,
/// a type, a count and a value.
uint32_t orientation_in(std::string_view exif) {
  constexpr uint32_t kOrientationTag = 0x112;
  constexpr uint32_t kLongType = 4;
  if (exif.starts_with("Exif") && exif.size() > 6) exif.remove_prefix(6);
  const bool big_endian = exif.starts_with("MM");
  const auto number = [&](uint64_t at, uint32_t size) {
    uint32_t value = 0;
    for (uint32_t i = 0; i < size && at + size <= exif.size(); ++i)
      value = (value << 8) | static_cast<uint8_t>(exif[at + (big_endian ? i : size - 1 - i)]);
    return value;
  };
  if (number(2, 2) != 42) return 1;
  const uint64_t table = number(4, 4);
  for (uint64_t i = 0; i < number(table, 2); ++i) {
    const uint64_t entry = table + 2 + (12 * i);
    if (number(entry, 2) == kOrientationTag) return number(entry + 8, number(entry + 2, 2) == kLongType ? 4 : 2);
  }
  return 1;
}

}  // namespace

Picture upright(Picture picture, std::string_view exif) {
  const uint32_t orientation = orientation_in(exif);
  if (orientation < 2 || orientation > 8) return picture;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;

  Picture turned{.width = transposed ? picture.height : picture.width,
                 .height = transposed ? picture.width : picture.height,
                 .rgb = std::vector<uint8_t>(picture.rgb.size())};
  uint8_t* to = turned.rgb.data();
  for (size_t y = 0; y < turned.height; ++y) {
    for (size_t x = 0; x < turned.width; ++x) {
      size_t column = transposed ? y : x;
      size_t row = transposed ? x : y;
      if (from_right) column = picture.width - 1 - column;
      if (from_bottom) row = picture.height - 1 - row;
      to = std::copy_n(&picture.rgb[3 * ((row * picture.width) + column)], 3, to);
    }
  }
  return turned;
}

}  // namespace spate::hub::pictures
