#pragma once

#include <map>
#include <string>
#include <vector>

#include "spate/hub/layers/hearing/log_mel.hpp"
#include "spate/hub/models/checkpoint.hpp"
#include "spate/hub/text/token.hpp"

namespace spate::hub::whisper {

/// The encoder always takes 30 s of features, and gives a row for every two frames. A timestamp counts those rows.
inline constexpr uint32_t kFrames = 3000;
inline constexpr uint32_t kRows = kFrames / 2;
inline constexpr double kRowSeconds = 0.02;

struct StackShape {
  uint32_t layers = 0;
  uint32_t heads = 0;
  uint32_t hidden = 0;
};

/// The vocabulary is text, `end`, the other special tokens up to `no_timestamps`, and then times.
struct SpecialTokens {
  Token end = 0;
  Token start = 0;
  Token previous = 0;  ///< Opens a prompt.
  Token transcribe = 0;
  Token no_timestamps = 0;
  std::map<std::string, Token> languages;  ///< Empty in a model that knows only English.
  std::vector<Token> suppressed;
  std::vector<Token> suppressed_first;
  uint32_t opening_times = 0;  ///< How many times a transcript may start with.

  Token first_time() const { return no_timestamps + 1; }
};

struct Config {
  /// Throws an Error that names a setting that isn't supported, or doesn't agree with the others.
  explicit Config(const Checkpoint& checkpoint);

  uint32_t width = 0;
  uint32_t vocabulary = 0;
  uint32_t positions = 0;  ///< Of the decoder.
  bool tied = true;
  StackShape encoder;
  StackShape decoder;
  hearing::MelSettings features;
  SpecialTokens tokens;

  uint32_t logits_stride() const { return (vocabulary + 7) / 8 * 8; }
};

}  // namespace spate::hub::whisper
