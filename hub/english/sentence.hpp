#pragma once

#include <span>
#include <string>
#include <vector>

#include "spate/hub/english/rule.hpp"
#include "spate/hub/english/words.hpp"

namespace spate::hub::english {

enum class Pause : uint8_t { None, Clause, Sentence };

/// A token that is said, with the punctuation round it.
struct Piece {
  size_t start = 0;  ///< Of its opening marks, in the text.
  Phonemes opening;
  Token token;
  Phonemes closing;
  bool is_spaced = false;  ///< From the next.
  Pause pause = Pause::None;
  std::vector<std::string> warnings;
};

/// The token's sound with nothing round it.
Phonemes say_alone(const Words& words, const Token& token);

/// The pieces' sounds among each other.
Utterance say_together(const Words& words, std::span<const Piece> pieces);

}  // namespace spate::hub::english
