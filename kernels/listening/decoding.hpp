#pragma once

#include <cstdint>

#include "spate/runtime/registry/registry.hpp"

// From a speech-to-text model's frames to its tokens. A plain Buffer has the launch's dtype, which is f32 or f16.
namespace spate::kernels {

inline constexpr uint32_t kMostKeys = 1536;
inline constexpr uint32_t kWidestHead = 128;

/// A pass over `span` neighbouring tokens of each clip. Its rows are [clips, span].
struct TokenRows {
  uint32_t clips = 1;
  uint32_t span = 1;
  Uniform<uint32_t> position;  ///< Of each clip's first. Rows past the capacity give nothing of use.
  uint32_t capacity = 0;       ///< The positions that each clip has.
  uint32_t width = 0;          ///< A multiple of 8.
};

struct EmbedTokensArguments {
  BufferOf<uint32_t> tokens;  ///< [clips, capacity]
  Buffer table;               ///< [table_rows, width], for the tokens from `first_token` on.
  uint32_t first_token = 0;
  uint32_t table_rows = 0;
  BufferOf<float> positions;  ///< [capacity, width]
  BufferOf<float> x;          ///< The rows of tokens that aren't in the table are left alone.
};
/// x = the token's row + its position's.
void embed_tokens(const Launch& launch, const TokenRows& rows, const EmbedTokensArguments& arguments);

/// Copies the keys and values of [rows, 3, width] into a cache of [clips, capacity, 2, width].
void append_keys(const Launch& launch, const TokenRows& rows, const Buffer& projected, const Buffer& cache);

struct TokenAttentionArguments {
  Buffer q;
  uint32_t q_stride = 0;
  Buffer cache;        ///< [clips, capacity, 2, width], with a capacity of at most kMostKeys.
  Buffer y;            ///< [rows, width]
  uint32_t heads = 0;  ///< A head's size is a multiple of 8, up to kWidestHead.
  bool causal = false;
};
void token_attention(const Launch& launch, const TokenRows& rows, const TokenAttentionArguments& arguments);

/// Kernels write this layout: see choices.splash. Where no logit is a number, the token is the vocabulary's size.
struct TokenChoice {
  uint32_t token = 0;
  float log_probability = 0;
};

struct LogitRows {
  Buffer logits;
  uint32_t rows = 0;
  uint32_t vocabulary = 0;
  uint32_t stride = 0;
};
/// Each row's likeliest token, and of equals the lowest.
void likeliest_token(const Launch& launch, const LogitRows& logits, const BufferOf<TokenChoice>& choices);

// The bits of a token's mark.
inline constexpr uint32_t kSuppressed = 1;
inline constexpr uint32_t kSuppressedFirst = 2;
inline constexpr uint32_t kNoLanguage = 4;

struct WhisperTokenArguments {
  BufferOf<uint32_t> marks;   ///< [vocabulary]
  BufferOf<uint32_t> tokens;  ///< [rows, capacity]. The choice goes after `position`.
  /// [2, rows]: the choice; then, from the step at `start`, the likeliest language with no speech's probability.
  BufferOf<TokenChoice> choices;
  uint32_t capacity = 0;
  uint32_t end_token = 0;
  uint32_t first_time = 0;     ///< The tokens for no speech and for no timestamps are the two before it.
  uint32_t opening_times = 0;  ///< How many times a transcript may start with.
  Uniform<uint32_t> position;
  Uniform<uint32_t> start;       ///< The position of the token that starts a transcript.
  Uniform<uint32_t> first_free;  ///< The tokens before this position are given.
  Uniform<uint32_t> detects;     ///< 1 puts the likeliest language after `start`.
  Uniform<uint32_t> timed;       ///< 1 applies the rules of timestamps.
};
/// Whisper's greedy choice.
void whisper_token(const Launch& launch, const LogitRows& logits, const WhisperTokenArguments& arguments);

}  // namespace spate::kernels
