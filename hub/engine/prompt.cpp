#include "spate/hub/engine/prompt.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {

std::shared_ptr<const PromptPicture> PromptPicture::make(std::shared_ptr<const Vision> vision, Picture picture,
                                                         Detail detail, std::string identity, std::string_view name) {
  // JPEG's own limit. Beyond it, one pixel of a tile would be the sum of too many.
  constexpr uint32_t kLongestSide = 65535;
  seeing::Tiling tiling;
  try {
    if (std::max(picture.width, picture.height) > kLongestSide)
      fail("it is {} x {} pixels, and a side can have {}", picture.width, picture.height, kLongestSide);
    tiling = vision->tiling({picture.width, picture.height}, detail);
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
  return std::make_shared<const PromptPicture>(std::move(vision), std::move(picture), std::move(tiling),
                                               std::move(identity));
}

}  // namespace spate::hub
