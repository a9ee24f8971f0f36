#pragma once

#include <memory>
#include <vector>

#include "spate/hub/models/language_model.hpp"
#include "spate/hub/text/token.hpp"
#include "spate/kernels/sampling/sampling.hpp"

namespace spate::hub {

/// Runs one sequence through a model. Each token is one replay of a recording, in which only the token and its
/// position change.
class Decoder {
 public:
  Decoder(const LanguageModel& model, const Registry& registry, uint32_t capacity,
          const kernels::Sampling& sampling = {});

  /// Appends a token whose successor is known already, as in a prompt.
  void feed(Token token);
  /// Appends a token, and draws the next.
  Token step(Token token);
  /// The logits that the last `step` drew from.
  std::vector<float> logits() const;

  /// Forgets every token.
  void reset() { length_ = 0; }
  uint32_t length() const { return length_; }
  /// The recording that `step` replays.
  Recording& step_recording() { return step_.recording; }

 private:
  struct Replay {
    Recording recording;
    Dynamic<uint32_t> token;
    Dynamic<uint32_t> position;
  };
  void submit(Replay& replay, Token token);

  Device& device_;
  uint32_t capacity_;
  uint32_t length_ = 0;
  std::unique_ptr<Sequence> sequence_;
  Vector logits_;
  Replay feed_;
  Replay step_;
  Readback drawn_;
};

}  // namespace spate::hub
