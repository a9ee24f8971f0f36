#include "spate/hub/engine/engine.hpp"

#include <algorithm>
#include <utility>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {

void Request::check(uint32_t vocabulary, uint32_t context) const {
  if (prompt.empty()) fail("the prompt is empty");
  if (prompt.size() >= context) {
    fail("the prompt has {} tokens, and the model's context holds {}, reply included", prompt.size(), context);
  }
  if (const Token highest = std::ranges::max(prompt); highest >= vocabulary) {
    fail("token {} is outside the model's vocabulary of {}", highest, vocabulary);
  }
  if (max_tokens == 0) fail("a reply must be allowed one token at least");
  sampling.check();
}

void Engine::Job::end(Ending ending, std::string failure) {
  ended = true;
  outcome.ending = ending;
  outcome.failure = std::move(failure);
}

Engine::Engine(const LanguageModel& model, const Registry& registry, const DecoderOptions& options,
               const PictureOptions& pictures)
    : decoder_(model, registry, options),
      vocabulary_(model.shape().vocabulary),
      context_(std::min({options.context.value_or(UINT32_MAX), model.shape().longest_context,
                         decoder_.cache().most_pages() * kPageTokens})),
      recurrent_(model.shape().cache.recurrent_layers > 0),
      has_lags_(model.shape().has_lags),
      sequences_(options.streams, recurrent_),
      known_pictures_(pictures.known),
      encoder_(model.device(), registry, decoder_.precision(), pictures) {}

void Engine::submit(Request request) {
  request.check(vocabulary_, context_);
  const auto length = static_cast<uint32_t>(request.prompt.size());
  const uint32_t limit = std::min(request.max_tokens, context_ - length);
  for (const auto& picture : request.pictures) encoder_.check(picture);
  std::vector<Token> tokens = std::move(request.prompt);
  PlacedPictures pictures(std::move(request.pictures), tokens, *known_pictures_, has_lags_);
  jobs_.push_back({.request = std::move(request),
                   .outcome = {.prompt_tokens = length},
                   .limit = limit,
                   .tokens = std::move(tokens),
                   .pictures = std::move(pictures)});
  may_admit_ = true;
}

bool Engine::advance() {
  for (Job& job : jobs_) {
    if (!job.ended && job.request.is_cancelled && job.request.is_cancelled()) job.end(Ending::Cancelled);
  }
  const auto needs_host = [](const Job& job) {
    return job.ended || job.is_prefilling() || (job.is_running() && job.room() == 0);
  };
  if (may_admit_ || batch_.empty() || std::ranges::any_of(jobs_, needs_host)) {
    drain();
    retire();
    give_pages();
    admit();
    give_pages_ahead();
    const auto prefilling = std::ranges::find_if(jobs_, &Job::is_prefilling);
    if (prefilling != jobs_.end()) prefill_a_chunk(*prefilling);
    for (Job& job : jobs_) job.pictures.drop_pixels();
    if (!needs_tower()) encoder_.drop_sheet();
    form_batch();
  }
  if (!batch_.empty()) {
    while (can_queue()) decoder_.queue_step();
    collect();
  }
  return !jobs_.empty();
}

void Engine::abandon(const std::string& failure) {
  batch_.clear();
  for (Job& job : std::exchange(jobs_, {})) {
    if (!job.ended) job.end(Ending::Failed, failure);
    if (job.request.on_end) job.request.on_end(job.outcome);
  }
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
    if (job->sequence != nullptr) {
      if (job->outcome.ending == Ending::Failed) job->sequence->cached = 0;
      sequences_.give_back(*job->sequence);
      batch_.clear();
    }
    may_admit_ = true;
    const Job done = std::move(*job);
    job = jobs_.erase(job);
    if (done.request.on_end) done.request.on_end(done.outcome);
  }
}

void Engine::prefill_a_chunk(Job& job) {
  // A template may write the opening of a reply otherwise once that is in the past, as when it drops a thought. So the
  // next prompt may continue this one only from a little before its end.
  constexpr uint32_t kUnsettled = 8;
  Sequence& sequence = *job.sequence;
  const auto length = static_cast<uint32_t>(sequence.tokens.size());
  const bool saves = recurrent_ && sequence.cached + kUnsettled < length;
  const uint32_t end = saves ? length - kUnsettled : length - 1;
  const uint32_t first = sequence.cached;
  const uint32_t count = std::min(end - first, decoder_.chunk());
  if (const auto* placed = job.pictures.first_unencoded(first, first + count)) return encode_some(job, placed->picture);
  decoder_.prefill(sequence.place, first, std::span(sequence.tokens).subspan(first, count),
                   job.pictures.inputs(sequence.tokens, first, first + count));
  sequence.cached += count;
  if (!saves || sequence.cached < end) return;
  decoder_.save_state(sequence.place.slot);
  sequence.saved = end;
}

void Engine::form_batch() {
  std::vector<Job*> ready;
  std::vector<Stream> streams;
  for (Job& job : jobs_) {
    if (job.sequence == nullptr || job.ended || job.is_prefilling()) continue;
    const Sequence& sequence = *job.sequence;
    ready.push_back(&job);
    const Draw draw{job.request.sampling, std::span(sequence.tokens).subspan(job.outcome.prompt_tokens),
                    job.request.wants_odds};
    streams.push_back({sequence.place, sequence.cached, sequence.tokens.back(), draw, job.pictures.last_lag()});
  }
  if (ready != batch_ && !ready.empty()) decoder_.begin(streams);
  batch_ = std::move(ready);
}

bool Engine::can_queue() const {
  const size_t queued = decoder_.queued_steps();
  const auto wants_more = [&](const Job* job) {
    return job->outcome.reply_tokens + queued < job->limit && queued < job->room();
  };
  return queued < 2 && std::ranges::all_of(batch_, wants_more);
}

void Engine::collect() {
  const std::vector<Token> drawn = decoder_.take_step();
  for (uint32_t i = 0; i < batch_.size(); ++i) {
    // A step that was queued before its request ended has still put the last token in the cache.
    ++batch_[i]->sequence->cached;
    if (!batch_[i]->ended) take_token(*batch_[i], drawn[i], i);
  }
}

void Engine::take_token(Job& job, Token token, uint32_t row) {
  if (token == kernels::kNoToken) {
    return job.end(Ending::Failed, fmt::format("the logits at position {} aren't numbers; the weights may be damaged",
                                               job.sequence->cached - 1));
  }
  if (token >= vocabulary_) {
    return job.end(Ending::Failed,
                   fmt::format("the sampling kernels drew token {}, outside the vocabulary of {}", token, vocabulary_));
  }
  job.sequence->tokens.push_back(token);
  if (std::ranges::contains(job.request.stop_tokens, token)) return job.end(Ending::Finished);
  ++job.outcome.reply_tokens;
  Drawn drawn{.token = token, .reused_tokens = job.outcome.reused_tokens};
  if (job.request.wants_odds) drawn.odds = decoder_.odds(row);
  if (job.request.on_token && !job.request.on_token(std::move(drawn))) return job.end(Ending::Cancelled);
  if (job.outcome.reply_tokens == job.limit)
    job.end(job.limit == job.request.max_tokens ? Ending::TokenLimit : Ending::ContextFull);
}

}  // namespace spate::hub
