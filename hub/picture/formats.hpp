#pragma once

#include <span>
#include <string>

#include "spate/hub/picture/picture.hpp"

namespace spate::hub::pictures {

/// As the file has it, not yet turned.
struct Stored {
  Picture picture;
  std::string exif;
  bool has_clear_parts = false;
  int64_t lightness = 0;  ///< Above 0 when the pixels that show are lighter than mid grey, on average.
};

enum class Reading : uint8_t { Header, OverWhite, OverBlack };

// An Error's text follows the file's name and "is".
Stored decode_jpeg(std::string_view bytes, Reading reading);
Stored decode_png(std::string_view bytes, Reading reading);
Stored decode_webp(std::string_view bytes, Reading reading);

/// With no pixels yet. Throws if it is beyond the limits.
Picture picture_of_size(uint32_t width, uint32_t height);
void append_opaque(Stored& stored, std::span<const uint8_t> rgba, Reading reading);

}  // namespace spate::hub::pictures
