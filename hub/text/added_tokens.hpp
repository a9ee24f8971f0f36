#pragma once

#include <optional>
#include <vector>

#include "spate/hub/text/tokenizer_spec.hpp"

namespace spate::hub {

/// Finds added tokens in text: the leftmost first, and of those the longest.
class AddedTokenFinder {
 public:
  /// An added token, or the text between two.
  struct Segment {
    ByteRange range;
    std::optional<Token> token;
  };

  AddedTokenFinder() = default;
  explicit AddedTokenFinder(std::vector<AddedToken> tokens);

  std::vector<Segment> segments(const MarkedText& text) const;

 private:
  const AddedToken* longest_at(const MarkedText& text, size_t at) const;

  std::vector<AddedToken> tokens_;  ///< Sorted by content, so that those with one prefix are neighbours.
};

}  // namespace spate::hub
