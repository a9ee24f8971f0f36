#pragma once

#include <cstdint>
#include <vector>

#include "spate/runtime/registry/registry.hpp"

namespace spate::kernels {

/// Stands for a token where none can be chosen: each logit is NaN or -infinity, or is banned.
inline constexpr uint32_t kNoToken = UINT32_MAX;

/// How one row draws its token. The soft cap comes first, then the penalties, the temperature, top-k, top-p and min-p.
/// Wherever two tokens have one score, the lower goes first. Kernels read this layout: see keys.splash.
struct Sampling {
  float temperature = 0;  ///< 0 takes the likeliest token.
  uint32_t top_k = 0;     ///< Keeps this many of the likeliest tokens; 0 keeps all.
  float top_p = 1;        ///< Of those, keeps the fewest that hold this share of their probability, and at least one.
  float min_p = 0;        ///< Keeps the tokens with at least this share of the likeliest one's probability.
  float soft_cap = 0;     ///< A logit becomes soft_cap * tanh(logit / soft_cap); 0 leaves it.

  // These change the tokens whose count is above 0.
  float repetition_penalty = 1;  ///< Divides a positive logit, and multiplies a negative one.
  float presence_penalty = 0;    ///< Is subtracted once.
  float frequency_penalty = 0;   ///< Is subtracted `count` times.

  uint32_t seed = 0;
  uint32_t step = 0;  ///< Added to the launch's.

  /// Throws an Error that names a setting that is out of its range.
  void check() const;
};

/// Checks each row's settings, and puts them on the device. They may be written again between replays.
BufferOf<Sampling> upload_sampling(Device& device, const std::vector<Sampling>& rows);

/// The memory that `sample` and `top_k` work in. Launches that never run together can share one.
struct SamplingScratch {
  static SamplingScratch allocate(Device& device, uint32_t rows, uint32_t vocabulary);

  BufferOf<uint32_t> keys;
  BufferOf<uint32_t> peaks;
  BufferOf<float> masses;
};

struct SampleArguments {
  Buffer logits;  ///< [rows, vocabulary] in the launch's dtype.
  uint32_t rows = 1;
  uint32_t vocabulary = 0;
  BufferOf<Sampling> settings;  ///< [rows]
  Uniform<uint32_t> step;       ///< Draws with one seed are independent when their steps differ.
  /// [rows, ceil(vocabulary / 32)], or none. Token t is banned when bit t % 32 of word t / 32 is set.
  BufferOf<uint32_t> banned;
  /// [rows, vocabulary], or none: how often each token has been seen. Each draw adds its own.
  BufferOf<uint32_t> counts;
  BufferOf<uint32_t> tokens;     ///< [rows]: the result.
  SamplingScratch scratch = {};  ///< For this many rows or more; by default the launch's own.
};

/// Draws a token for each row.
void sample(const Launch& launch, const SampleArguments& arguments);

struct TopKArguments {
  Buffer logits;  ///< [rows, vocabulary] in the launch's dtype.
  uint32_t rows = 1;
  uint32_t vocabulary = 0;
  uint32_t k = 0;
  BufferOf<float> values;     ///< [rows, k]
  BufferOf<uint32_t> tokens;  ///< [rows, k]
  SamplingScratch scratch = {};
};

/// Each row's k highest logits, from the highest down, and ties from the lower token up. NaN and -infinity are never
/// taken; a row that has too few others ends with -infinity and kNoToken.
void top_k(const Launch& launch, const TopKArguments& arguments);

struct LogProbabilityArguments {
  Buffer logits;  ///< [rows, vocabulary] in the launch's dtype.
  uint32_t rows = 1;
  uint32_t vocabulary = 0;
  uint32_t k = 1;
  BufferOf<uint32_t> tokens;  ///< [rows, k]
  BufferOf<float> values;     ///< [rows, k]: the result.
};

/// The natural logarithm of each token's probability in its row's softmax. NaN counts as -infinity. Such a token, and
/// one outside the vocabulary, gets the lowest finite number.
void log_probabilities(const Launch& launch, const LogProbabilityArguments& arguments);

}  // namespace spate::kernels
