#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spate/hub/text/normalizer.hpp"
#include "spate/hub/text/pre_tokenizer.hpp"
#include "spate/hub/text/token.hpp"

namespace spate::hub {

/// A token that is matched in the text as a whole, before any splitting.
struct AddedToken {
  Token id = 0;
  std::string content;
  bool special = false;      ///< A control token.
  bool normalized = false;   ///< Matched in the normalised text.
  bool single_word = false;  ///< Not matched beside a letter or digit.
  bool lstrip = false;       ///< Swallows the white space before it.
  bool rstrip = false;
};

struct BytePairSpec {
  std::vector<std::string> vocabulary;                      ///< By id; empty where an id is unused.
  std::vector<std::pair<std::string, std::string>> merges;  ///< The most urgent first.
  std::optional<std::string> unknown_token;
  bool fuse_unknown = false;
  bool byte_fallback = false;
  bool ignore_merges = false;  ///< A word that is in the vocabulary is one token.
};

/// The steps from tokens back to text, in the order that they apply.
struct DecoderSpec {
  bool byte_level = false;
  std::vector<Replace> replacements;
  std::optional<Replace> first_token_replacement;  ///< Comes before the others.
  bool byte_fallback = false;
  std::string strip_character;  ///< Up to `strip_count` of them are dropped from the start of the text.
  size_t strip_count = 0;
};

/// A tokenizer, whichever kind of file it came from.
struct TokenizerSpec {
  std::vector<AddedToken> added_tokens;
  std::vector<Normalizer> normalizers;
  std::vector<PreTokenizer> pre_tokenizers;
  BytePairSpec model;
  DecoderSpec decoder;
  std::vector<Token> opening;  ///< What goes before a plain text.
};

}  // namespace spate::hub
