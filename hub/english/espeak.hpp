#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "spate/hub/english/phonemes.hpp"

namespace spate::hub::english {

/// From what espeak-ng prints with `--ipa --tie=^` to misaki's alphabet.
Phonemes from_espeak(std::string_view ipa, Accent accent);

/// Asks espeak-ng, as a separate program, how a word sounds. Safe on many threads.
class Espeak {
 public:
  /// Looks for the program on the PATH.
  explicit Espeak(Accent accent);

  /// None where it isn't installed, fails, or takes too long.
  std::optional<Phonemes> say(const std::string& word) const;

 private:
  Accent accent_;
  std::optional<std::filesystem::path> program_;

  // When the recent answers are too many they replace the older, so a word in use is never asked for again.
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, std::optional<Phonemes>> recent_, older_;
};

}  // namespace spate::hub::english
