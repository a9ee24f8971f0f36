#include "spate/hub/engine/prompt.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {

PromptPicture PromptPicture::make(std::shared_ptr<const Vision> vision, std::shared_ptr<const Picture> pixels,
                                  Detail detail, std::string identity, std::string_view name) {
  seeing::Tiling tiling;
  try {
    tiling = vision->tiling({pixels->width, pixels->height}, detail);
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
  return {std::move(vision), std::move(tiling), std::move(identity), std::move(pixels)};
}

}  // namespace spate::hub
