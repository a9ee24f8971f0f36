#include "spate/hub/text/byte_pair_model.hpp"

#include <algorithm>
#include <queue>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/text/byte_alphabet.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub {
namespace {

constexpr size_t kNowhere = SIZE_MAX;

uint64_t pair_key(Token left, Token right) { return uint64_t{left} << 32 | right; }

}  // namespace

BytePairModel::BytePairModel(BytePairSpec spec, std::unordered_set<Token> reserved)
    : vocabulary_(std::move(spec.vocabulary)),
      reserved_(std::move(reserved)),
      fuse_unknown_(spec.fuse_unknown),
      ignore_merges_(spec.ignore_merges) {
  ids_.reserve(size());
  for (Token id = 0; id < size(); ++id) {
    if (!vocabulary_[id].empty()) ids_.emplace(vocabulary_[id], id);
  }
  merges_.reserve(spec.merges.size());
  uint32_t rank = 0;
  for (const auto& [left, right] : spec.merges) {
    const auto id_of = [&](const std::string& text) {
      const auto id = find(text);
      if (!id) fail("the merge of '{}' and '{}' needs '{}', which is not in the vocabulary", left, right, text);
      return *id;
    };
    const uint64_t key = pair_key(id_of(left), id_of(right));
    const Merge merge{.rank = rank++, .result = id_of(left + right)};
    if (!reserved_.contains(merge.result)) merges_.insert_or_assign(key, merge);
  }
  if (spec.byte_fallback) {
    for (size_t byte = 0; byte < fallback_.size(); ++byte) fallback_[byte] = find(fallback_token(byte));
  }
  if (spec.unknown_token) unknown_ = find(*spec.unknown_token);
}

std::optional<Token> BytePairModel::find(std::string_view text) const {
  const auto found = ids_.find(text);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

const BytePairModel::Merge* BytePairModel::find_merge(Token left, Token right) const {
  const auto found = merges_.find(pair_key(left, right));
  return found == merges_.end() ? nullptr : &found->second;
}

/// A token for each character. One that can't be spelled is dropped when there is no unknown token.
std::vector<Token> BytePairModel::spell(std::string_view word) const {
  std::vector<Token> tokens;
  const auto fallback = [&](char byte) { return fallback_[static_cast<unsigned char>(byte)]; };
  bool after_unknown = false;
  for (size_t at = 0; at < word.size();) {
    const std::string_view character = word.substr(at, character_at(word, at).size);
    at += character.size();
    const bool fuses = std::exchange(after_unknown, false) && fuse_unknown_;
    if (const auto token = find(character)) {
      tokens.push_back(*token);
    } else if (std::ranges::all_of(character, [&](char byte) { return fallback(byte).has_value(); })) {
      for (const char byte : character) tokens.push_back(*fallback(byte));
    } else if (unknown_) {
      if (!fuses) tokens.push_back(*unknown_);
      after_unknown = true;
    }
  }
  return tokens;
}

void BytePairModel::encode(std::string_view word, std::vector<Token>& tokens) const {
  if (const auto whole = ignore_merges_ ? find(word) : std::nullopt; whole && !reserved_.contains(*whole)) {
    tokens.push_back(*whole);
    return;
  }

  // A linked list, in which a merge keeps the left symbol and cuts out the right.
  struct Symbol {
    Token token;
    size_t previous;
    size_t next;
  };
  std::vector<Symbol> symbols;
  for (const Token token : spell(word)) symbols.push_back({token, symbols.size() - 1, symbols.size() + 1});
  if (symbols.empty()) return;
  symbols.back().next = kNowhere;

  const auto merge_at = [&](size_t left) {
    const bool paired = left != kNowhere && symbols[left].next != kNowhere;
    return paired ? find_merge(symbols[left].token, symbols[symbols[left].next].token) : nullptr;
  };
  using Candidate = std::pair<uint32_t, size_t>;  // The rank, and the left symbol.
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
  const auto offer = [&](size_t left) {
    if (const Merge* merge = merge_at(left)) queue.emplace(merge->rank, left);
  };
  for (size_t left = 0; left < symbols.size(); ++left) offer(left);

  while (!queue.empty()) {
    const auto [rank, left] = queue.top();
    queue.pop();
    const Merge* merge = merge_at(left);
    if (merge == nullptr || merge->rank != rank) continue;  // One of the pair has merged since.
    Symbol& symbol = symbols[left];
    symbol.token = merge->result;
    symbol.next = std::exchange(symbols[symbol.next].next, kNowhere);
    if (symbol.next != kNowhere) symbols[symbol.next].previous = left;
    offer(symbol.previous);
    offer(left);
  }
  for (size_t at = 0; at != kNowhere; at = symbols[at].next) tokens.push_back(symbols[at].token);
}

}  // namespace spate::hub
