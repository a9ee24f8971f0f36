#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spate/hub/english/phonemes.hpp"

namespace spate::hub::english {

/// What the sound of a word may depend on.
enum class Role : uint8_t {
  Any,
  Noun,
  Verb,
  Past,
  Adjective,
  Modifier,  ///< Before a noun: an adjective if it can be one, or else a noun.
  Adverb,
  Determiner,
  Last,  ///< Before a pause, where weak words are strong.
};

/// The folder of the lexicons that came with the program. Throws an Error.
std::filesystem::path find_lexicons();

/// One of misaki's files.
class Lexicon {
 public:
  /// Throws an Error that names the file.
  explicit Lexicon(const std::filesystem::path& path);

  /// By exact spelling. The phonemes are empty where the word is said as letters, as the noun "US" is.
  std::optional<Phonemes> find(std::string_view word, Role role = Role::Any, bool is_last = false) const;

 private:
  class Reader;

  /// At `offset` in the pool lies the word, and after it its phonemes in UTF-8.
  struct Row {
    size_t offset;
    uint16_t word_size;
    uint16_t sound_size;
    Role role;
  };

  std::string_view word_of(const Row& row) const { return {pool_.data() + row.offset, row.word_size}; }

  std::string pool_;
  std::vector<Row> rows_;  ///< Sorted by word.
};

}  // namespace spate::hub::english
