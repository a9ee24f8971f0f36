#pragma once

#include <functional>
#include <list>
#include <string>

#include "spate/hub/engine/sequences.hpp"

namespace spate::hub {

enum class Ending : uint8_t { Finished, TokenLimit, ContextFull, Cancelled, Failed };

struct Outcome {
  Ending ending = Ending::Finished;
  uint32_t prompt_tokens = 0;
  uint32_t reused_tokens = 0;  ///< Those of the prompt that were in the cache already.
  uint32_t reply_tokens = 0;
  std::string failure;
};

struct Request {
  std::vector<Token> prompt;
  uint32_t max_tokens = 1;
  kernels::Sampling sampling;
  std::vector<Token> stop_tokens;
  /// Gets each token but a stop token, and gives whether to go on.
  std::function<bool(Token)> on_token;
  std::function<void(const Outcome&)> on_end;
};

struct EngineOptions : DecoderOptions {
  /// The most tokens in the cache, for all streams together; by default the model's context for each. Memory is taken
  /// only as requests need it.
  std::optional<uint32_t> context;
};

/// Serves requests together. One joins the batch as soon as its prompt is in the cache, and leaves it when it ends.
/// It serves one thread at a time, on which it calls the requests' functions.
class Engine {
 public:
  Engine(const LanguageModel& model, const Registry& registry, const EngineOptions& options = {});

  /// The most tokens of one request, reply included.
  uint32_t context() const { return context_; }
  /// Throws an Error when the request could never be served, and then nothing has changed.
  void submit(Request request);
  /// Takes in at most one chunk of a prompt, and gives each running request a token. False when no request is left.
  bool advance();
  void run() {
    while (advance()) {
    }
  }

  /// Gives the cache's memory back, down to that many tokens or what the running requests hold. It grows again by
  /// itself.
  void shrink(uint32_t tokens);
  Decoder& decoder() { return decoder_; }

 private:
  struct Job {
    Request request;
    Outcome outcome;
    uint32_t limit = 0;
    Sequence* sequence = nullptr;  ///< Null while it waits.
    bool ended = false;

    bool is_prefilling() const {
      return sequence != nullptr && !ended && sequence->cached + 1 < sequence->tokens.size();
    }
  };

  void drain();
  void retire();
  void admit();
  void make_room(Job& job);
  void prefill_a_chunk(Job& job);
  void form_batch();
  bool can_queue() const;
  void collect();
  void take_token(Job& job, Token token) const;

  uint32_t vocabulary_;
  uint32_t context_;
  uint32_t most_pages_;
  Decoder decoder_;
  Sequences sequences_;
  std::list<Job> jobs_;  ///< In the order of their arrival.
  std::vector<Job*> batch_;
  bool may_admit_ = false;  ///< A request has come or gone since the last try.
};

}  // namespace spate::hub
