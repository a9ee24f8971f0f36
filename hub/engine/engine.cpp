#include "spate/hub/engine/engine.hpp"

#include <algorithm>
#include <utility>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {
namespace {

uint32_t most_pages_for(const ModelShape& shape, const EngineOptions& options) {
  const uint32_t for_all = std::min(options.streams, kMostStreams) * pages_for(shape.longest_context);
  return options.context ? std::min(pages_for(std::min(*options.context, UINT32_MAX / 2)), for_all) : for_all;
}

}  // namespace

Engine::Engine(const LanguageModel& model, const Registry& registry, const EngineOptions& options)
    : vocabulary_(model.shape().vocabulary),
      context_(std::min(options.context.value_or(UINT32_MAX), model.shape().longest_context)),
      most_pages_(most_pages_for(model.shape(), options)),
      decoder_(model, registry, options),
      sequences_(options.streams, most_pages_, model.shape().cache.recurrent_layers > 0) {}

void Engine::submit(Request request) {
  const std::vector<Token>& prompt = request.prompt;
  if (prompt.empty()) fail("the prompt is empty");
  if (prompt.size() >= context_) {
    fail("the prompt has {} tokens, and the model's context holds {}, reply included", prompt.size(), context_);
  }
  if (const Token highest = std::ranges::max(prompt); highest >= vocabulary_) {
    fail("token {} is outside the model's vocabulary of {}", highest, vocabulary_);
  }
  if (request.max_tokens == 0) fail("a reply must be allowed one token at least");
  request.sampling.check();
  const auto length = static_cast<uint32_t>(prompt.size());
  const uint32_t limit = std::min(request.max_tokens, context_ - length);
  jobs_.push_back({.request = std::move(request), .outcome = {.prompt_tokens = length}, .limit = limit});
  may_admit_ = true;
}

bool Engine::advance() {
  const auto needs_host = [](const Job& job) { return job.ended || job.is_prefilling(); };
  if (may_admit_ || batch_.empty() || std::ranges::any_of(jobs_, needs_host)) {
    drain();
    retire();
    admit();
    const auto prefilling = std::ranges::find_if(jobs_, &Job::is_prefilling);
    if (prefilling != jobs_.end()) prefill_a_chunk(*prefilling);
    form_batch();
  }
  if (!batch_.empty()) {
    while (can_queue()) decoder_.queue_step();
    collect();
  }
  return !jobs_.empty();
}

void Engine::drain() {
  while (decoder_.queued_steps() > 0) collect();
}

void Engine::retire() {
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    if (!job->ended) {
      ++job;
      continue;
    }
    if (job->outcome.ending == Ending::Failed) job->sequence->cached = 0;
    sequences_.give_back(*job->sequence);
    batch_.clear();
    may_admit_ = true;
    const Job done = std::move(*job);
    job = jobs_.erase(job);
    if (done.request.on_end) done.request.on_end(done.outcome);
  }
}

/// In the order of arrival, so that a long request isn't passed over for ever.
void Engine::admit() {
  if (!std::exchange(may_admit_, false)) return;
  for (Job& job : jobs_) {
    if (job.sequence != nullptr) continue;
    // The last token of a reply never goes through the model.
    job.sequence = sequences_.take(job.request.prompt, job.outcome.prompt_tokens + job.limit - 1);
    if (job.sequence == nullptr) return;
    job.outcome.reused_tokens = job.sequence->cached;
    make_room(job);
    // Its pages must go back before anything else is counted.
    if (job.ended) return;
  }
}

void Engine::make_room(Job& job) {
  const uint32_t pages = decoder_.cache().pages();
  if (sequences_.pages_in_use() <= pages) return;
  batch_.clear();
  try {
    // Each growth copies the cache and records again, so it takes a good step.
    decoder_.resize_cache(std::clamp(pages + (pages / 2), sequences_.pages_in_use(), most_pages_));
  } catch (const Error& error) {
    job.ended = true;
    job.outcome.ending = Ending::Failed;
    job.outcome.failure =
        fmt::format("the cache can't grow to {} tokens: {}", sequences_.pages_in_use() * kPageTokens, error.what());
  }
}

void Engine::prefill_a_chunk(Job& job) {
  Sequence& sequence = *job.sequence;
  const auto count =
      static_cast<uint32_t>(std::min<size_t>(sequence.tokens.size() - 1 - sequence.cached, decoder_.chunk()));
  decoder_.prefill(sequence.place, sequence.cached, std::span(sequence.tokens).subspan(sequence.cached, count));
  sequence.cached += count;
}

void Engine::form_batch() {
  std::vector<Job*> ready;
  std::vector<Stream> streams;
  for (Job& job : jobs_) {
    if (job.sequence == nullptr || job.ended || job.is_prefilling()) continue;
    const Sequence& sequence = *job.sequence;
    ready.push_back(&job);
    streams.push_back({sequence.place, sequence.cached, sequence.tokens.back(), job.request.sampling});
  }
  if (ready != batch_ && !ready.empty()) decoder_.begin(streams);
  batch_ = std::move(ready);
}

bool Engine::can_queue() const {
  const size_t queued = decoder_.queued_steps();
  const auto wants_more = [&](const Job* job) { return job->outcome.reply_tokens + queued < job->limit; };
  return queued < 2 && std::ranges::all_of(batch_, wants_more);
}

void Engine::collect() {
  const std::vector<Token> drawn = decoder_.take_step();
  for (size_t i = 0; i < batch_.size(); ++i) {
    // A step that was queued before its request ended has still put the last token in the cache.
    ++batch_[i]->sequence->cached;
    if (!batch_[i]->ended) take_token(*batch_[i], drawn[i]);
  }
}

void Engine::take_token(Job& job, Token token) const {
  const auto end = [&](Ending ending) {
    job.ended = true;
    job.outcome.ending = ending;
  };
  if (token >= vocabulary_) {
    job.outcome.failure =
        token == kernels::kNoToken
            ? fmt::format("the logits at position {} aren't numbers; the weights may be damaged",
                          job.sequence->cached - 1)
            : fmt::format("the sampling kernels drew token {}, outside the vocabulary of {}", token, vocabulary_);
    return end(Ending::Failed);
  }
  job.sequence->tokens.push_back(token);
  if (std::ranges::contains(job.request.stop_tokens, token)) return end(Ending::Finished);
  ++job.outcome.reply_tokens;
  if (job.request.on_token && !job.request.on_token(token)) return end(Ending::Cancelled);
  if (job.outcome.reply_tokens == job.limit) {
    end(job.limit == job.request.max_tokens ? Ending::TokenLimit : Ending::ContextFull);
  }
}

void Engine::shrink(uint32_t tokens) {
  drain();
  retire();
  sequences_.vacate_from(tokens / kPageTokens);
  const uint32_t pages = std::max(tokens / kPageTokens, sequences_.pages_in_use());
  if (pages >= decoder_.cache().pages()) return;
  batch_.clear();
  decoder_.resize_cache(pages);
}

}  // namespace spate::hub
