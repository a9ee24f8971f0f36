#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "spate/hub/english/espeak.hpp"
#include "spate/hub/english/lexicon.hpp"

namespace spate::hub::english {

/// How a word is used.
struct Usage {
  Role role = Role::Any;
  bool is_last = false;     ///< A pause follows.
  bool is_shouted = false;  ///< Its neighbours are in capitals, so that its own don't make it an acronym.
};

/// The sound of one word, from the first of: the lexicons, a stem in them, its parts, espeak-ng, its letters.
class Words {
 public:
  Words(Accent accent, const std::filesystem::path& folder);

  Accent accent() const { return accent_; }

  /// `written` has Latin letters, which `to_ascii` takes, and perhaps apostrophes and hyphens. Never empty.
  Phonemes say(std::string_view written, Usage usage = {}) const;
  /// The names of the letters.
  Phonemes spell(std::string_view word) const;

 private:
  std::optional<Phonemes> listed(std::string_view word, Usage usage) const;
  std::optional<Phonemes> inflected(std::string_view word, Usage usage) const;
  std::optional<Phonemes> known(std::string_view word, Usage usage) const;
  std::optional<Phonemes> contracted(std::string_view written, std::string_view word, Usage usage) const;
  std::optional<Phonemes> joined(std::string_view word, Usage usage) const;
  std::optional<Phonemes> derived(std::string_view word) const;
  std::optional<Phonemes> compounded(std::string_view word) const;
  Phonemes guessed(std::string_view written, std::string_view word) const;

  Accent accent_;
  Lexicon gold_;
  Lexicon silver_;
  Espeak espeak_;
};

}  // namespace spate::hub::english
