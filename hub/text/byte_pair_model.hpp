#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "spate/hub/text/tokenizer_spec.hpp"

namespace spate::hub {

/// A vocabulary and its merges.
class BytePairModel {
 public:
  /// No merge and no whole word gives one of the `reserved` tokens.
  BytePairModel(BytePairSpec spec, std::unordered_set<Token> reserved);
  BytePairModel(const BytePairModel&) = delete;
  BytePairModel& operator=(const BytePairModel&) = delete;

  /// Takes n log n time.
  void encode(std::string_view word, std::vector<Token>& tokens) const;

  std::optional<Token> find(std::string_view text) const;
  std::string_view text_of(Token token) const { return token < size() ? vocabulary_[token] : std::string_view(); }
  size_t size() const { return vocabulary_.size(); }

 private:
  struct Merge {
    uint32_t rank;
    Token result;
  };

  std::vector<Token> spell(std::string_view word) const;
  const Merge* find_merge(Token left, Token right) const;

  std::vector<std::string> vocabulary_;
  std::unordered_map<std::string_view, Token> ids_;  ///< Its keys point into the vocabulary.
  std::unordered_map<uint64_t, Merge> merges_;
  std::unordered_set<Token> reserved_;
  std::array<std::optional<Token>, 256> fallback_;
  std::optional<Token> unknown_;
  bool fuse_unknown_;
  bool ignore_merges_;
};

}  // namespace spate::hub
