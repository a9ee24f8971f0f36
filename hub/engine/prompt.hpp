#pragma once

#include <memory>

#include "spate/hub/models/vision.hpp"

namespace spate::hub {

struct KnownPicture;

/// A picture of a conversation, and what a model is to make of it. It has either its pixels or its embeddings.
struct PromptPicture {
  /// Throws an Error, which gives `name`, when the model can't take a picture of that size.
  static PromptPicture make(std::shared_ptr<const Vision> vision, std::shared_ptr<const Picture> pixels, Detail detail,
                            std::string identity, std::string_view name);

  uint32_t tokens() const { return tiling.tiles() * static_cast<uint32_t>(vision->tokens_of_tile(tiling).area()); }

  std::shared_ptr<const Vision> vision;
  seeing::Tiling tiling;
  std::string identity;  ///< Such as a digest of its file. No other picture may have the same.
  std::shared_ptr<const Picture> pixels;
  std::shared_ptr<KnownPicture> known;
};

using PromptPictures = std::vector<PromptPicture>;

struct Prompt {
  std::vector<Token> tokens;
  PromptPictures pictures;  ///< In their order. Each has its `tokens()` among those above, as Vision::token.
};

}  // namespace spate::hub
