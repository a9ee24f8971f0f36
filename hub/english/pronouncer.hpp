#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spate::hub {

enum class Accent : uint8_t { American, British };

/// Something of the text that is said: a word, or a whole such as "$5.20".
struct SpokenWord {
  size_t text_begin = 0;  ///< In bytes of the whole text.
  size_t text_end = 0;
  size_t phoneme_begin = 0;  ///< In the utterance's phonemes.
  size_t phoneme_end = 0;
};

/// A sentence, or a part of a long one.
struct Utterance {
  std::u32string phonemes;  ///< In Kokoro's alphabet, with spaces and punctuation. Never empty.
  std::vector<SpokenWord> words;
  std::vector<std::string> warnings;  ///< Of what can't be said, each naming it.
};

/// Turns English into phonemes. Cheap to copy, and safe on many threads.
class Pronouncer {
 public:
  /// `folder` holds misaki's lexicons; by default it is the one that came with the program. Throws an Error.
  explicit Pronouncer(Accent accent, const std::optional<std::filesystem::path>& folder = std::nullopt);

  /// Reads the utterance that starts at `position`, of at most `most_phonemes`, and moves that past it. None at the
  /// end. Throws an Error when the text isn't UTF-8, or has nothing at all that can be said.
  std::optional<Utterance> next(std::string_view text, size_t& position, size_t most_phonemes) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace spate::hub
