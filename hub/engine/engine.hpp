#pragma once

#include <functional>
#include <list>
#include <string>

#include "spate/hub/engine/picture_encoder.hpp"
#include "spate/hub/engine/placed_pictures.hpp"
#include "spate/hub/engine/sequences.hpp"

namespace spate::hub {

/// With the last two, the outcome says why.
enum class Ending : uint8_t { Finished, TokenLimit, ContextFull, Cancelled, NoMemory, Failed };

struct Outcome {
  Ending ending = Ending::Finished;
  uint32_t prompt_tokens = 0;
  uint32_t reused_tokens = 0;  ///< Those of the prompt that were in the cache already.
  uint32_t reply_tokens = 0;
  std::string failure;
};

struct Drawn {
  Token token = 0;
  uint32_t reused_tokens = 0;  ///< As in the outcome, for a reader that stops before that.
  std::optional<Odds> odds;
};

struct Request {
  std::vector<Token> prompt;
  PromptPictures pictures;  ///< As in Prompt.
  uint32_t max_tokens = 1;
  kernels::Sampling sampling;  ///< Its penalties count the reply's tokens.
  std::vector<Token> stop_tokens;
  bool wants_odds = false;
  /// Gets each token but a stop token, and gives whether to go on.
  std::function<bool(Drawn)> on_token;
  std::function<void(const Outcome&)> on_end;
  /// Asked at each step, also while the request waits or its prompt goes in.
  std::function<bool()> is_cancelled;

  /// Throws an Error when a model with that vocabulary and context could never serve it.
  void check(uint32_t vocabulary, uint32_t context) const;
};

/// How an engine shares its device with others.
struct MemorySharing {
  std::function<uint64_t()> room;           ///< How many more bytes the cache may take just now.
  std::function<void(uint64_t)> make_room;  ///< Asked for that many, before a request fails for lack of them.
  std::function<void()> on_refusal;         ///< Told when the driver refuses the cache memory.
  /// Asked for what a picture needs, and gives whether there is room. It may shrink this engine's cache.
  std::function<bool(uint64_t)> admit;
};

/// Serves requests together. One joins the batch as soon as its prompt is in the cache, and leaves it when it ends.
/// It takes pages as its reply grows. When there are none, the latest request gives its own up and waits.
/// It serves one thread at a time, on which it calls the requests' functions.
class Engine {
 public:
  Engine(const LanguageModel& model, const Registry& registry, const DecoderOptions& options = {},
         const PictureOptions& pictures = {});

  /// The most tokens of one request, reply included.
  uint32_t context() const { return context_; }
  /// Throws an Error when the request could never be served, and then nothing has changed.
  void submit(Request request);
  /// Takes in at most one chunk of a prompt or some tiles of a picture, and gives each running request a token. False
  /// when no request is left.
  bool advance();
  void run() {
    while (advance()) {
    }
  }

  /// Fails every request. It asks nothing of the device, and the engine is then of no more use.
  void abandon(const std::string& failure);

  /// The cache takes memory as requests need it, and until this is called, any amount.
  void share_memory(MemorySharing sharing) { sharing_ = std::move(sharing); }
  /// Grows the cache towards that many pages, as far as there is room.
  void grow(uint32_t pages);
  /// Gives the cache's memory back, down to that many pages or to `pages_to_keep`. The conversations that
  /// still fit stay.
  void shrink(uint32_t pages);
  /// What the running requests have written, and enough for each in its turn to write a usual reply.
  uint32_t pages_to_keep() const;
  /// Whether the vision tower is on the device, and no running request has a picture for it.
  bool has_idle_tower() const { return encoder_.has_tower() && !needs_tower(); }
  /// Frees it if so. The next new picture loads it again.
  void drop_tower();
  uint64_t pictures_encoded() const { return encoder_.encoded(); }
  const Decoder& decoder() const { return decoder_; }
  Decoder& decoder() { return decoder_; }

 private:
  struct Job {
    Request request;
    Outcome outcome;
    uint32_t limit = 0;
    std::vector<Token> tokens;  ///< While it waits: the prompt, and any of the reply.
    PlacedPictures pictures;
    Sequence* sequence = nullptr;  ///< Null while it waits.
    bool ended = false;

    void end(Ending ending, std::string failure = {});
    /// The last token of a reply never goes through the model.
    uint32_t longest() const { return outcome.prompt_tokens + limit - 1; }
    bool is_running() const { return sequence != nullptr && !ended; }
    /// How many more tokens its pages take.
    size_t room() const { return (sequence->place.pages.size() * kPageTokens) - sequence->cached; }
    bool is_prefilling() const { return is_running() && sequence->cached + 1 < sequence->tokens.size(); }
  };

  void drain();
  void retire();
  void admit();
  uint32_t affordable_pages() const;
  uint32_t grow_for(uint32_t wanted, uint32_t needed);
  bool give_next_page(Job& job);
  void give_pages();
  void give_pages_ahead();
  void set_aside(Job& job);
  void prefill_a_chunk(Job& job);
  void encode_some(Job& job, const PromptPicture& picture);
  bool needs_tower() const;
  void form_batch();
  bool can_queue() const;
  void collect();
  void take_token(Job& job, Token token, uint32_t row);

  MemorySharing sharing_;
  Decoder decoder_;
  uint32_t vocabulary_;
  uint32_t context_;
  bool recurrent_;
  bool has_lags_;
  Sequences sequences_;
  std::shared_ptr<KnownPictures> known_pictures_;
  PictureEncoder encoder_;
  std::list<Job> jobs_;  ///< In the order of their arrival.
  std::vector<Job*> batch_;
  bool may_admit_ = false;  ///< A request has come or gone since the last try.
};

}  // namespace spate::hub
