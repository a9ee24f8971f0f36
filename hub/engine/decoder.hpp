#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "spate/hub/engine/sampler.hpp"
#include "spate/hub/models/language_model.hpp"
#include "spate/hub/text/token.hpp"
#include "spate/kernels/sampling/sampling.hpp"

namespace spate::hub {

inline constexpr uint32_t kMostStreams = 64;

struct DecoderOptions {
  uint32_t streams = 1;  ///< How many sequences can be held, and decoded together.
  /// F16 or F32: that of the cache and of what the matrix units multiply. By default F16 on a GPU that has it, unless
  /// the weights are f32.
  std::optional<Scalar> precision;
  std::optional<uint32_t> chunk;        ///< The most tokens of a prompt in one pass.
  std::optional<bool> on_matrix_units;  ///< Whether a few tokens share their products; by default where that is quick.
  /// The most tokens in the cache, for all streams together; by default the model's context for each.
  std::optional<uint32_t> context;
  CacheAccounts accounts;

  /// Gives every choice that was left open. Throws an Error when the device can't do one.
  DecoderOptions settled(const ModelShape& shape, const DeviceInfo& device) const;
};

/// Where a sequence lies in the cache.
struct Place {
  uint32_t slot = 0;
  std::vector<uint32_t> pages;
};

/// A sequence that is to be continued.
struct Stream {
  Place place;
  uint32_t position = 0;  ///< Of `token`; those before it are in the cache.
  Token token = 0;
  Draw draw;
  uint32_t lag = 0;  ///< On every axis, from here on.
};

/// What pictures add to a run of a prompt's tokens.
struct PictureInputs {
  /// The embedding of each token from kFirstPictureToken on, in their order and in the decoder's precision.
  std::vector<std::byte> features;
  std::vector<Lag> lags;  ///< For every token; or none.
};

/// Runs a model on its device. Each pass is a replay of a recording, which is made when a batch of its size first
/// comes.
class Decoder {
 public:
  Decoder(const LanguageModel& model, const Registry& registry, const DecoderOptions& options = {});

  Scalar precision() const { return precision_; }
  uint32_t chunk() const { return chunk_; }
  const Cache& cache() const { return cache_; }
  // For these two, no step may be queued, and the steps must begin again.
  void resize_cache(uint32_t pages);
  void move_pages(std::span<const PageMove> moves);
  void save_state(uint32_t slot) { cache_.save_state(slot); }
  void restore_state(uint32_t slot) { cache_.restore_state(slot); }
  /// The memory that comes and goes with a cache of that many pages.
  uint64_t bytes_for_cache(uint32_t pages) const;
  /// The most pages for which that is no more than these bytes.
  uint32_t pages_within(uint64_t bytes) const;

  /// Puts tokens in the cache from `position` on. It may return before they are there.
  void prefill(const Place& place, uint32_t position, std::span<const Token> tokens,
               const PictureInputs& pictures = {});
  /// Records what a lone prompt of any length needs up to its first token, which compiles those kernels.
  void rehearse();

  /// Sets the sequences that the following steps continue. No step may be queued.
  void begin(std::span<const Stream> streams);
  /// Queues a step, which draws a token for each stream from the one that the last step drew. Two can wait at once.
  void queue_step();
  size_t queued_steps() const { return queued_.size(); }
  /// Waits for the oldest step, and gives its tokens. One may be kNoToken.
  std::vector<Token> take_step();
  /// Of a stream that wants them, in the step that was last taken. Ask before the next is queued.
  Odds odds(uint32_t stream) { return sampler_.odds(last_taken_->recording, last_taken_->results, stream); }
  /// [stream][vocabulary]: those that the last step drew from.
  std::vector<float> logits() const;
  /// Of the last step and the last chunk. Profiling one spoils its sequences.
  Recording& step_recording();
  Recording& prompt_recording();

 private:
  struct Replay {
    Recording recording;
    Dynamic<uint32_t> active;
    Dynamic<uint32_t> step;
    Sampler::Results results;
  };
  /// What the host writes for a batch, in one buffer.
  struct Inputs {
    Inputs() = default;
    Inputs(Device& device, uint32_t tokens, uint32_t sequences, uint32_t pages_stride, bool has_lags);
    Batch batch;
    BufferOf<uint32_t> words;
  };

  Decoder(const DecoderOptions& settled, const LanguageModel& model, const Registry& registry);

  uint32_t pages_of_one(uint32_t pages) const;
  void finish_prefill();
  void line_up();
  void check(const Place& place, uint32_t end, std::span<const Token> tokens) const;
  void write(const Inputs& inputs, std::span<const Token> tokens, std::span<const Stream> streams,
             std::span<const Lag> lags);
  Replay& prompt_replay(uint32_t tokens);
  Replay& step_replay(uint32_t tokens, uint32_t keys, uint32_t step);
  Products products_for(uint32_t tokens, bool consecutive) const;
  Replay record(const Inputs& inputs, uint32_t tokens, uint32_t shares);

  const LanguageModel& model_;
  const Registry& registry_;
  Device& device_;
  uint32_t most_streams_;
  Scalar precision_;
  uint32_t chunk_;
  bool on_matrix_units_;
  Cache cache_;
  Workspace workspace_;
  BufferOf<float> logits_;
  Sampler sampler_;
  Inputs prompt_inputs_;
  Inputs step_inputs_;
  std::map<uint32_t, Replay> prompt_replays_;
  /// By tokens, shares, what the sampler adds, and whether the step is an odd one: a replay can't be queued behind
  /// itself.
  std::map<std::array<uint32_t, 4>, Replay> step_replays_;

  uint32_t streams_ = 0;
  uint32_t steps_ = 0;
  uint32_t furthest_position_ = 0;
  uint32_t room_ = 0;  ///< The steps for which every stream has pages.
  std::deque<Replay*> queued_;
  Replay* last_step_ = nullptr;
  Replay* last_taken_ = nullptr;
  Replay* last_chunk_ = nullptr;
};

}  // namespace spate::hub
