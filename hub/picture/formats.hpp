#pragma once

#include <span>
#include <string>

#include "spate/hub/picture/picture.hpp"

namespace spate::hub::pictures {

/// As the file has it, not yet turned.
struct Stored {
  Picture picture;
  std::string exif;
};

enum class Reading : uint8_t { Header, Whole };

// An Error's text follows the file's name and "is".
Stored decode_jpeg(std::string_view bytes, Reading reading);
Stored decode_png(std::string_view bytes, Reading reading);
Stored decode_webp(std::string_view bytes, Reading reading);

/// With no pixels yet. Throws if it is beyond the limits.
Picture picture_of_size(uint32_t width, uint32_t height);
void append_over_white(Picture& picture, std::span<const uint8_t> rgba);

}  // namespace spate::hub::pictures
