#pragma once

#include "spate/hub/picture/picture.hpp"

namespace spate::hub::pictures {

/// Turns and mirrors a picture as its EXIF block says. With a block that can't be read it stays as it is, as in
/// viewers.
Picture upright(Picture picture, std::string_view exif);

}  // namespace spate::hub::pictures
