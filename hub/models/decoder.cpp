#include "spate/hub/models/decoder.hpp"

#include <cstring>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {

Decoder::Decoder(const LanguageModel& model, const Registry& registry, uint32_t capacity,
                 const kernels::Sampling& sampling)
    : device_(model.device()),
      capacity_(capacity),
      sequence_(model.start(capacity)),
      logits_(device_.allocate<float>(model.vocabulary())) {
  for (Replay* replay : {&feed_, &step_}) {
    Recorder recorder(device_);
    replay->token = recorder.dynamic<uint32_t>();
    replay->position = recorder.dynamic<uint32_t>();
    const TokenPass pass(recorder, registry, replay->position);
    sequence_->absorb(pass, replay->token);
    if (replay == &step_) {
      sequence_->predict(pass, logits_);
      const auto token = device_.allocate<uint32_t>(1);
      kernels::sample({.recorder = recorder, .registry = registry, .dtype = "f32"},
                      {.logits = logits_,
                       .vocabulary = model.vocabulary(),
                       .settings = kernels::upload_sampling(device_, {sampling}),
                       .step = replay->position,
                       .tokens = token});
      drawn_ = recorder.read(token);
    }
    replay->recording = recorder.finish();
  }
}

void Decoder::submit(Replay& replay, Token token) {
  if (token >= logits_.size()) fail("token {} is outside the model's vocabulary of {}", token, logits_.size());
  if (length_ == capacity_) fail("the context of {} tokens is full", capacity_);
  replay.recording.set(replay.token, token);
  replay.recording.set(replay.position, length_);
  replay.recording.submit();
  ++length_;
}

void Decoder::feed(Token token) { submit(feed_, token); }

Token Decoder::step(Token token) {
  submit(step_, token);
  Token drawn = 0;
  std::memcpy(&drawn, step_.recording.result(drawn_).data(), sizeof drawn);
  if (drawn == kernels::kNoToken)
    fail("the logits at position {} aren't numbers; the weights may be damaged", length_ - 1);
  if (drawn >= logits_.size())
    fail("the sampling kernels drew token {}, outside the vocabulary of {}", drawn, logits_.size());
  return drawn;
}

std::vector<float> Decoder::logits() const { return device_.download(logits_); }

}  // namespace spate::hub
