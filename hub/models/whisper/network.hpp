#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "spate/hub/layers/hearing/stream.hpp"
#include "spate/hub/models/whisper/weights.hpp"
#include "spate/kernels/listening/decoding.hpp"

namespace spate::hub::whisper {

/// How many of a prompt's tokens go through the decoder together.
inline constexpr uint32_t kPromptSpan = 32;

/// All that the network takes besides its weights. Each clip of a batch has a slot in it.
struct Memory {
  Memory(hearing::Arena& arena, const Config& config, uint32_t slots);

  hearing::LogMel mel;
  hearing::StreamMemory stream;
  Buffer wide;    ///< What a branch first makes: windows, projections or a hidden layer.
  Buffer narrow;  ///< What it makes of those.
  /// For each of the decoder's blocks, [slot][position][keys, then values]: of the encoder's rows, and of the tokens.
  std::vector<Buffer> heard;
  std::vector<Buffer> said;
  BufferOf<uint32_t> tokens;
  Buffer logits;
  BufferOf<kernels::TokenChoice> choices;
};

/// The tokens that are given, which are as many for each clip.
struct Opening {
  std::vector<std::vector<Token>> tokens;  ///< For each slot in use.
  uint32_t start = 0;                      ///< Where the prompt has ended, and the transcript starts.
  bool detects = false;                    ///< Whether the likeliest language replaces the token after that.
  bool timed = false;

  uint32_t size() const { return static_cast<uint32_t>(tokens.front().size()); }
};

/// Whisper's encoder and decoder, as recordings that are made when they are first needed.
class Network {
 public:
  Network(Device& device, const Registry& registry, const Config& config, const Weights& weights, Scalar precision,
          uint32_t slots);

  /// Fills a slot with what is heard from that frame of the clip on.
  void encode(uint32_t slot, const std::vector<float>& clip, uint32_t first_frame);
  void open(Opening opening);
  /// Takes in kPromptSpan tokens from `position` on. What it makes of those past the prompt, steps replace.
  void absorb(uint32_t position);
  /// Takes in the token at `position`, and chooses the next unless it is given. Gives whisper_token's choices.
  std::vector<kernels::TokenChoice> step(uint32_t position);

  const Opening& opening() const { return opening_; }
  const Memory& memory() const { return memory_; }

 private:
  struct Pass {
    Recording recording;
    Dynamic<uint32_t> position;
    Dynamic<uint32_t> start;
    Dynamic<uint32_t> first_free;
    Dynamic<uint32_t> detects;
    Dynamic<uint32_t> timed;
    Readback choices;
  };

  Launch launch_into(Recorder& recorder) const;
  Recording record_encoder() const;
  Recording record_keeping(uint32_t slot) const;
  Pass record_decoder(uint32_t clips, uint32_t span) const;
  void choose(const Launch& launch, const hearing::Stream& stream, uint32_t clips, Pass& pass) const;
  Pass& pass_of(uint32_t span);

  Device& device_;
  const Registry& registry_;
  const Config& config_;
  const Weights& weights_;
  Scalar precision_;
  Memory memory_;
  Opening opening_;
  Recording encoder_;
  std::map<uint32_t, Recording> keeping_;                 ///< By slot.
  std::map<std::pair<uint32_t, uint32_t>, Pass> passes_;  ///< By the count of clips, and the span.
};

}  // namespace spate::hub::whisper
