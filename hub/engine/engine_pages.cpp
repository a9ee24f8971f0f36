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
    const uint32_t pages = grow_for(sequences_.pages_with(job.tokens), alone ? pages_for(length) : 0);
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
  }
}

uint32_t Engine::affordable_pages() const {
  const Cache& cache = decoder_.cache();
  if (!sharing_.room) return cache.most_pages();
  return decoder_.pages_within(decoder_.bytes_for_cache(cache.pages()) + sharing_.room());
}

/// Grows the cache towards `wanted` pages, and gives how many it has. For `needed`, others must make room.
uint32_t Engine::grow_for(uint32_t wanted, uint32_t needed) {
  const uint32_t pages = decoder_.cache().pages();
  if (wanted <= pages) return pages;
  if (needed > affordable_pages() && sharing_.make_room) {
    sharing_.make_room(decoder_.bytes_for_cache(needed) - decoder_.bytes_for_cache(pages));
  }
  if (needed > affordable_pages()) drop_tower();
  const uint32_t most = affordable_pages();
  // Each growth records prompts again, so it takes a good step if it can.
  for (const uint32_t size : {std::max(pages + (pages / 2), wanted + 1), wanted, needed}) {
    if (std::min(size, most) <= pages) break;
    batch_.clear();
    try {
      decoder_.resize_cache(std::min(size, most));
      break;
    } catch (const OutOfMemory&) {
      if (size == wanted && sharing_.on_refusal) sharing_.on_refusal();
    }
  }
  return decoder_.cache().pages();
}

/// It keeps its tokens, and what the cache holds of them until another needs the pages.
void Engine::set_aside(Job& job) {
  job.tokens = job.sequence->tokens;
  sequences_.give_back(*std::exchange(job.sequence, nullptr));
}

/// False when the job has ended.
bool Engine::give_next_page(Job& job) {
  const uint32_t length = job.sequence->cached + 1;
  const uint32_t pages = grow_for(sequences_.pages_held() + 1, pages_for(length));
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
  return true;
}

void Engine::give_pages() {
  const auto is_full = [](const Job& job) { return job.is_running() && job.room() == 0; };
  for (auto job = jobs_.begin(); (job = std::ranges::find_if(jobs_, is_full)) != jobs_.end();) {
    batch_.clear();
    if (!give_next_page(*job)) retire();
  }
}

/// Of those that are free, so that the steps seldom have to stop for more.
void Engine::give_pages_ahead() {
  for (Job& job : jobs_) {
    if (!job.is_running()) continue;
    const uint32_t ahead = std::min<size_t>(job.sequence->tokens.size() + kPageTokens, job.longest());
    const size_t held = job.sequence->place.pages.size();
    if (held >= pages_for(ahead) || sequences_.pages_held() + pages_for(ahead) - held > decoder_.cache().pages())
      continue;
    if (sequences_.extend(*job.sequence, ahead, decoder_.cache().pages())) batch_.clear();
  }
}

uint32_t Engine::pages_to_keep() const {
  constexpr size_t kUsualReply = 2048;
  uint32_t pages = sequences_.busy_pages();
  for (const Job& job : jobs_) {
    // One that has been set aside has begun its reply.
    if (job.ended || (job.sequence == nullptr && job.outcome.reply_tokens == 0)) continue;
    const size_t written = size_t{job.outcome.prompt_tokens} + job.outcome.reply_tokens;
    pages = std::max(pages, pages_for(std::min<size_t>(written + kUsualReply, job.longest())));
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
