#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "spate/hub/text/pattern.hpp"

namespace spate::hub {

struct Split {
  /// What becomes of a match.
  enum class Behavior : uint8_t { Removed, Isolated, MergedWithPrevious, MergedWithNext, Contiguous };

  Pattern pattern;
  Behavior behavior = Behavior::Isolated;
  bool invert = false;
};

/// Spells the words in the byte alphabet.
struct ByteLevel {
  bool add_prefix_space = false;
  std::optional<Split> split;
};

/// Writes spaces as `replacement`, as SentencePiece does.
struct Metaspace {
  enum class Prefix : uint8_t { Never, First, Always };

  std::string replacement;
  Prefix prefix = Prefix::Always;
  bool split = true;
};

/// One step of cutting text into the words within which tokens merge.
using PreTokenizer = std::variant<Split, ByteLevel, Metaspace>;

Split gpt2_split();
Split digit_split(bool individual_digits);

/// `starts_input` says that nothing, not even an added token, comes before the text.
std::vector<std::string> split_words(std::span<const PreTokenizer> steps, std::string text, bool starts_input);

}  // namespace spate::hub
