#pragma once

#include <mutex>

#include "spate/hub/speech/voices.hpp"

namespace spate::hub {

inline constexpr float kSlowest = 0.25;
inline constexpr float kFastest = 4;

/// The part of a Kokoro model that needs no device. Safe on many threads.
class SpeechText {
 public:
  static bool knows(const std::filesystem::path& folder);
  /// `voices` may name a further folder of them. Throws an Error.
  SpeechText(std::filesystem::path folder, std::optional<std::filesystem::path> voices);

  std::filesystem::path network_file() const { return folder_ / "onnx/model.onnx"; }
  /// As they are now.
  Voices voices() const;
  /// Loaded on first use.
  const Pronouncer& pronouncer(Accent accent) const;
  /// Throws an Error that names a phoneme which the model lacks.
  std::vector<uint32_t> ids_of(std::u32string_view phonemes) const;

 private:
  std::filesystem::path folder_;
  std::optional<std::filesystem::path> more_voices_;
  std::map<char32_t, uint32_t> ids_;
  mutable std::mutex mutex_;
  mutable std::map<Accent, Pronouncer> pronouncers_;
};

struct ReadingOptions {
  float speed = 1;
  bool is_phonemes = false;  ///< The text is phonemes already.
};

/// Times are seconds from the start of the speech.
struct WordTime {
  std::string word;
  size_t offset = 0;  ///< Into the text, in characters.
  double start = 0;
  double end = 0;
};

struct Passage {
  std::string phonemes;
  std::vector<float> samples;
  std::vector<WordTime> words;
  std::vector<std::string> warnings;
};

/// Says a text a sentence at a time, in constant memory.
class Reading {
 public:
  using Speak =
      std::function<Speech(std::vector<uint32_t> phonemes, std::span<const float, kStyleSize> style, float speed)>;

  /// The model outlives it. Throws an Error when the text isn't UTF-8, or is phonemes that the model lacks.
  Reading(const SpeechText& model, std::string text, Voice voice, const ReadingOptions& options);

  /// None after the last. Throws an Error when the text has nothing to say.
  std::optional<Passage> next(const Speak& speak);

 private:
  std::optional<Utterance> next_phonemes();
  size_t characters_before(size_t byte);

  const SpeechText& model_;
  std::string text_;
  Voice voice_;
  ReadingOptions options_;
  size_t position_ = 0;
  uint64_t samples_ = 0;
  size_t counted_bytes_ = 0;
  size_t counted_characters_ = 0;
};

/// As an array of objects.
std::string json_of(std::span<const WordTime> words);

}  // namespace spate::hub
