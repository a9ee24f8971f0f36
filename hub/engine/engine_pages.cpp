// How the engine shares out its cache, and how that grows and shrinks.

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "spate/hub/engine/engine.hpp"

namespace spate::hub {

/// In the order of arrival, so that a long request isn't passed over for ever.
void Engine::admit() {
  if (!std::exchange(may_admit_, false)) return;
  for (Job& job : jobs_) {
    if (job.sequence != nullptr) continue;
    const auto length = static_cast<uint32_t>(job.tokens.size());
    const bool alone = sequences_.busy_pages() == 0;
    const uint32_t pages = alone ? pages_for_one(length) : affordable_pages();
    job.sequence = sequences_.take(job.tokens, pages);
    if (job.sequence == nullptr && alone) {
      job.end(Ending::NoMemory,
              fmt::format("the {} has {} tokens, and for lack of memory the context holds {} of its {}",
                          job.outcome.reply_tokens == 0 ? "prompt" : "conversation", length, pages * kPageTokens,
                          context_));
    }
    if (job.sequence == nullptr) return;
    job.tokens = {};
    if (job.outcome.reply_tokens == 0) job.outcome.reused_tokens = job.sequence->cached;
    if (std::exchange(job.sequence->must_restore, false)) decoder_.restore_state(job.sequence->place.slot);
    cover(job, pages);
    if (job.ended) return retire();
  }
}

uint32_t Engine::affordable_pages() const {
  const Cache& cache = decoder_.cache();
  if (!sharing_.room) return cache.most_pages();
  return decoder_.pages_within(decoder_.bytes_for_cache(cache.pages()) + sharing_.room());
}

/// As many as can be afforded, after asking for what a lone request of that length lacks.
uint32_t Engine::pages_for_one(uint32_t tokens) const {
  const uint32_t pages = affordable_pages();
  if (pages >= pages_for(tokens) || !sharing_.make_room) return pages;
  sharing_.make_room(decoder_.bytes_for_cache(pages_for(tokens)) - decoder_.bytes_for_cache(decoder_.cache().pages()));
  return affordable_pages();
}

/// It keeps its tokens, and what the cache holds of them until another needs the pages.
void Engine::set_aside(Job& job) {
  job.tokens = job.sequence->tokens;
  sequences_.give_back(*std::exchange(job.sequence, nullptr));
}

/// False when the job has ended.
bool Engine::give_next_page(Job& job) {
  const uint32_t length = job.sequence->cached + 1;
  const uint32_t pages = pages_for_one(length);
  while (!sequences_.extend(*job.sequence, length, pages)) {
    Job& latest = *std::ranges::find_if(jobs_ | std::views::reverse, &Job::is_running);
    if (sequences_.busy_pages() > job.sequence->place.pages.size()) {
      set_aside(latest);
      if (&latest == &job) return true;
      continue;
    }
    job.end(Ending::NoMemory,
            fmt::format("the reply stops after {} tokens: for lack of memory the context holds {} of its {}",
                        job.outcome.reply_tokens, length - 1, context_));
    return false;
  }
  cover(job, pages);
  return !job.ended;
}

void Engine::give_pages() {
  const auto is_full = [](const Job& job) { return job.is_running() && job.room() == 0; };
  for (auto job = jobs_.begin(); (job = std::ranges::find_if(jobs_, is_full)) != jobs_.end();) {
    batch_.clear();
    if (!give_next_page(*job)) retire();
  }
}

/// Of those that are there anyway, so that the steps seldom have to stop for more.
void Engine::give_pages_ahead() {
  for (Job& job : jobs_) {
    if (!job.is_running()) continue;
    const uint32_t ahead = std::min<size_t>(job.sequence->tokens.size() + kPageTokens, job.longest());
    if (job.sequence->place.pages.size() >= pages_for(ahead)) continue;
    if (sequences_.extend(*job.sequence, ahead, decoder_.cache().pages())) batch_.clear();
  }
}

/// Grows the cache over the pages that the job has just taken.
void Engine::cover(Job& job, uint32_t affordable) {
  const uint32_t pages = decoder_.cache().pages();
  const uint32_t needed = sequences_.pages_in_use();
  if (needed <= pages) return;
  batch_.clear();
  // Each growth records prompts again, so it takes a good step if it can.
  for (uint32_t size = std::clamp(std::max(pages + (pages / 2), needed + 1), needed, affordable);; size = needed) {
    try {
      return decoder_.resize_cache(size);
    } catch (const OutOfMemory& error) {
      if (size != needed) continue;
      if (sharing_.on_refusal) sharing_.on_refusal();
      return job.end(Ending::NoMemory,
                     fmt::format("the cache can't grow to {} tokens: {}", needed * kPageTokens, error.what()));
    }
  }
}

uint32_t Engine::pages_to_keep() const {
  constexpr size_t kUsualReply = 2048;
  uint32_t pages = sequences_.busy_pages();
  for (const Job& job : jobs_) {
    if (job.is_running())
      pages = std::max(pages, pages_for(std::min<size_t>(job.sequence->tokens.size() + kUsualReply, job.longest())));
  }
  return pages;
}

void Engine::grow(uint32_t pages) {
  pages = std::min(pages, affordable_pages());
  if (pages <= decoder_.cache().pages()) return;
  drain();
  batch_.clear();
  may_admit_ = true;
  try {
    decoder_.resize_cache(pages);
  } catch (const OutOfMemory&) {
    if (!sharing_.on_refusal) throw;
    sharing_.on_refusal();
  }
}

void Engine::shrink(uint32_t pages) {
  drain();
  retire();
  pages = std::max(pages, pages_to_keep());
  if (pages >= decoder_.cache().pages()) return;
  batch_.clear();
  decoder_.move_pages(sequences_.fit_into(pages));
  decoder_.resize_cache(pages);
}

}  // namespace spate::hub
