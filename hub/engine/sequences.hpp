#pragma once

#include <span>
#include <vector>

#include "spate/hub/engine/decoder.hpp"

namespace spate::hub {

/// What the cache holds of one conversation.
struct Sequence {
  Place place;
  std::vector<Token> tokens;
  uint32_t cached = 0;        ///< How many of them are in the cache.
  uint32_t saved = 0;         ///< After how many the recurrent state was saved; 0 for never.
  bool must_restore = false;  ///< It has gone back to there.
  bool busy = false;
  uint64_t last_use = 0;
};

/// Shares out the cache's slots and pages. A sequence keeps them after its request, until another needs them.
class Sequences {
 public:
  /// A recurrent state can't go back to any earlier token, but only to where it was saved.
  Sequences(uint32_t slots, bool recurrent);

  /// Gives a sequence that holds `prompt` and has pages for it, with as much as may be of the prompt
  /// cached, but never its last token. It takes only pages below `most_pages`. Null when the busy ones leave no room.
  Sequence* take(std::span<const Token> prompt, uint32_t most_pages);
  /// Gives it pages for `length` tokens in the same way, and says whether it could.
  bool extend(Sequence& sequence, uint32_t length, uint32_t most_pages);
  void give_back(Sequence& sequence);

  uint32_t pages_held() const;
  /// How many would be held if the prompt were taken at no other's cost; 0 when it has no slot.
  uint32_t pages_with(std::span<const Token> prompt);
  /// How many pages the busy sequences hold.
  uint32_t busy_pages() const;
  /// Brings all that is held below that page, which mustn't be under `busy_pages`. The idle sequences lose what doesn't
  /// fit, the oldest first. Gives the moves that the cache must make.
  std::vector<PageMove> fit_into(uint32_t pages);

 private:
  uint32_t reusable(const Sequence& sequence, std::span<const Token> prompt) const;
  /// How many of its first tokens can stay, of that many.
  uint32_t kept_of(const Sequence& sequence, uint32_t tokens) const;
  Sequence* choose(std::span<const Token> prompt);
  /// Keeps that many of its tokens at most, and the pages that they need.
  void cut(Sequence& sequence, uint32_t tokens);
  Sequence& oldest_idle();

  std::vector<Sequence> all_;
  std::vector<bool> taken_;
  bool recurrent_;
  uint64_t clock_ = 0;
};

}  // namespace spate::hub
