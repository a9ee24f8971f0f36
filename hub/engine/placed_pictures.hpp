#pragma once

#include "spate/hub/engine/decoder.hpp"
#include "spate/hub/engine/known_pictures.hpp"

namespace spate::hub {

/// Where the pictures of one request lie among its tokens.
class PlacedPictures {
 public:
  struct Placed {
    PromptPicture picture;  ///< With its `known`.
    uint32_t first = 0;
    uint32_t end = 0;  ///< Tokens of text may lie between its tiles.
  };

  PlacedPictures() = default;
  /// Gives each picture's tokens in `prompt` its own number. Throws an Error when their counts don't agree.
  PlacedPictures(PromptPictures pictures, std::vector<Token>& prompt, KnownPictures& known, bool with_lags);

  /// The first that reaches into that range and still needs the tower; or null.
  const Placed* first_unencoded(uint32_t first, uint32_t end) const;
  /// What the decoder needs for that range of the sequence's tokens.
  PictureInputs inputs(std::span<const Token> tokens, uint32_t first, uint32_t end) const;
  /// Of those that are encoded, since a reply can take long.
  void drop_pixels();
  /// Of the tokens after the last picture.
  uint32_t last_lag() const { return lags_.empty() ? 0 : lags_.back()[0]; }

 private:
  void add_lags(const Placed& placed);

  std::vector<Placed> all_;
  std::vector<Lag> lags_;  ///< Up to the token after the last picture.
};

}  // namespace spate::hub
