#include "spate/hub/engine/sequences.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace spate::hub {

Sequences::Sequences(uint32_t slots, uint32_t most_pages, bool recurrent)
    : all_(slots), taken_(most_pages), recurrent_(recurrent) {
  for (uint32_t slot = 0; slot < slots; ++slot) all_[slot].place.slot = slot;
}

uint32_t Sequences::reusable(const Sequence& sequence, std::span<const Token> prompt) const {
  const auto cached = std::span(sequence.tokens).first(sequence.cached);
  const auto common = std::ranges::mismatch(cached, prompt.first(prompt.size() - 1)).in1 - cached.begin();
  return recurrent_ && common < sequence.cached ? 0 : static_cast<uint32_t>(common);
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
  if (tokens < sequence.cached) sequence.cached = recurrent_ ? 0 : tokens;
  sequence.tokens.resize(sequence.cached);
  std::vector<uint32_t>& pages = sequence.place.pages;
  for (; pages.size() > pages_for(sequence.cached); pages.pop_back()) taken_[pages.back()] = false;
}

Sequence* Sequences::take(std::span<const Token> prompt, uint32_t length) {
  size_t needed = pages_for(length);
  for (const Sequence& other : all_) needed += other.busy ? other.place.pages.size() : 0;
  Sequence* sequence = choose(prompt);
  if (sequence == nullptr || needed > taken_.size()) return nullptr;

  cut(*sequence, reusable(*sequence, prompt));
  sequence->tokens.assign(prompt.begin(), prompt.end());
  sequence->busy = true;
  std::vector<uint32_t>& pages = sequence->place.pages;
  while (pages.size() < pages_for(length)) {
    const auto free = std::ranges::find(taken_, false);
    if (free == taken_.end()) {
      const auto age = [](const Sequence& other) { return std::tuple(other.busy, other.cached == 0, other.last_use); };
      cut(*std::ranges::min_element(all_, {}, age), 0);
      continue;
    }
    *free = true;
    pages.push_back(static_cast<uint32_t>(free - taken_.begin()));
  }
  return sequence;
}

void Sequences::give_back(Sequence& sequence) {
  cut(sequence, sequence.cached);
  sequence.busy = false;
  sequence.last_use = ++clock_;
}

uint32_t Sequences::pages_in_use() const {
  return static_cast<uint32_t>(taken_.rend() - std::find(taken_.rbegin(), taken_.rend(), true));
}

void Sequences::vacate_from(uint32_t page) {
  for (Sequence& sequence : all_) {
    const std::vector<uint32_t>& pages = sequence.place.pages;
    const auto kept = std::ranges::find_if(pages, [&](uint32_t own) { return own >= page; }) - pages.begin();
    if (!sequence.busy) cut(sequence, static_cast<uint32_t>(kept) * kPageTokens);
  }
}

}  // namespace spate::hub
