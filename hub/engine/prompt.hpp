#pragma once

#include <memory>

#include "spate/hub/models/vision.hpp"

namespace spate::hub {

/// A picture of a conversation, and what a model is to make of it.
struct PromptPicture {
  /// Throws an Error, which gives `name`, when the model can't take a picture of that size.
  static std::shared_ptr<const PromptPicture> make(std::shared_ptr<const Vision> vision, Picture picture, Detail detail,
                                                   std::string identity, std::string_view name);

  uint32_t tokens() const { return tiling.tiles() * static_cast<uint32_t>(vision->tokens_of_tile(tiling).area()); }

  std::shared_ptr<const Vision> vision;
  Picture picture;
  seeing::Tiling tiling;
  /// Such as the bytes of its file. It is compared whole, so no picture can be made to pass for another.
  std::string identity;
};

using PromptPictures = std::vector<std::shared_ptr<const PromptPicture>>;

struct Prompt {
  std::vector<Token> tokens;
  PromptPictures pictures;  ///< In their order. Each has its `tokens()` among those above, as Vision::token.
};

}  // namespace spate::hub
