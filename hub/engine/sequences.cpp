#include "spate/hub/engine/sequences.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {

Sequences::Sequences(uint32_t slots, bool recurrent) : all_(slots), recurrent_(recurrent) {
  for (uint32_t slot = 0; slot < slots; ++slot) all_[slot].place.slot = slot;
}

uint32_t Sequences::reusable(const Sequence& sequence, std::span<const Token> prompt) const {
  const auto cached = std::span(sequence.tokens).first(sequence.cached);
  const auto common = std::ranges::mismatch(cached, prompt.first(prompt.size() - 1)).in1 - cached.begin();
  return kept_of(sequence, static_cast<uint32_t>(common));
}

uint32_t Sequences::kept_of(const Sequence& sequence, uint32_t tokens) const {
  if (!recurrent_ || tokens >= sequence.cached) return std::min(tokens, sequence.cached);
  return tokens >= sequence.saved ? sequence.saved : 0;
}

/// The one that the prompt continues. A shared opening is no reason to lose a conversation, so otherwise an empty one,
/// or the one that has been idle longest.
Sequence* Sequences::choose(std::span<const Token> prompt) {
  const auto worth = [&](const Sequence& sequence) {
    const uint32_t common = reusable(sequence, prompt);
    return std::tuple(!sequence.busy, 2 * common >= sequence.cached ? common : 0, sequence.cached == 0,
                      ~sequence.last_use);
  };
  Sequence& best = *std::ranges::max_element(all_, {}, worth);
  return best.busy ? nullptr : &best;
}

void Sequences::cut(Sequence& sequence, uint32_t tokens) {
  sequence.must_restore |= recurrent_ && tokens < sequence.cached;
  sequence.cached = kept_of(sequence, tokens);
  if (sequence.cached == 0) {
    sequence.saved = 0;
    sequence.must_restore = false;
  }
  sequence.tokens.resize(sequence.cached);
  std::vector<uint32_t>& pages = sequence.place.pages;
  for (; pages.size() > pages_for(sequence.cached); pages.pop_back()) taken_[pages.back()] = false;
}

Sequence& Sequences::oldest_idle() {
  const auto age = [](const Sequence& other) { return std::tuple(other.busy, other.cached == 0, other.last_use); };
  return *std::ranges::min_element(all_, {}, age);
}

Sequence* Sequences::take(std::span<const Token> prompt, uint32_t most_pages) {
  const auto length = static_cast<uint32_t>(prompt.size());
  Sequence* sequence = choose(prompt);
  if (sequence == nullptr || busy_pages() + pages_for(length) > most_pages) return nullptr;

  cut(*sequence, reusable(*sequence, prompt));
  sequence->tokens.assign(prompt.begin(), prompt.end());
  sequence->busy = true;
  extend(*sequence, length, most_pages);
  return sequence;
}

bool Sequences::extend(Sequence& sequence, uint32_t length, uint32_t most_pages) {
  std::vector<uint32_t>& pages = sequence.place.pages;
  if (pages.size() >= pages_for(length)) return true;
  if (busy_pages() - pages.size() + pages_for(length) > most_pages) return false;
  if (taken_.size() < most_pages) taken_.resize(most_pages);
  while (pages.size() < pages_for(length)) {
    const auto free = static_cast<uint32_t>(std::ranges::find(taken_, false) - taken_.begin());
    if (free >= most_pages) {
      Sequence& oldest = oldest_idle();
      cut(oldest, (pages_for(oldest.cached) - 1) * kPageTokens);
      continue;
    }
    taken_[free] = true;
    pages.push_back(free);
  }
  return true;
}

void Sequences::give_back(Sequence& sequence) {
  cut(sequence, sequence.cached);
  sequence.busy = false;
  sequence.last_use = ++clock_;
}

uint32_t Sequences::pages_held() const { return static_cast<uint32_t>(std::ranges::count(taken_, true)); }

uint32_t Sequences::pages_with(std::span<const Token> prompt) {
  const Sequence* sequence = choose(prompt);
  return sequence == nullptr ? 0 : pages_held() - sequence->place.pages.size() + pages_for(prompt.size());
}

uint32_t Sequences::busy_pages() const {
  size_t pages = 0;
  for (const Sequence& sequence : all_) pages += sequence.busy ? sequence.place.pages.size() : 0;
  return static_cast<uint32_t>(pages);
}

std::vector<PageMove> Sequences::fit_into(uint32_t pages) {
  if (pages < busy_pages()) bug("{} busy pages are to fit into {}", busy_pages(), pages);
  for (int64_t excess = 0; (excess = std::ranges::count(taken_, true) - pages) > 0;) {
    Sequence& oldest = oldest_idle();
    cut(oldest, static_cast<uint32_t>(std::max<int64_t>(std::ssize(oldest.place.pages) - excess, 0)) * kPageTokens);
  }
  std::vector<PageMove> moves;
  uint32_t free = 0;
  for (Sequence& sequence : all_) {
    for (uint32_t index = 0; uint32_t& page : sequence.place.pages) {
      const bool has_content = index++ < pages_for(sequence.cached);
      if (page < pages) continue;
      while (taken_[free]) ++free;
      if (has_content) moves.push_back({.from = page, .to = free});
      taken_[std::exchange(page, free)] = false;
      taken_[free] = true;
    }
  }
  return moves;
}

}  // namespace spate::hub
