#include "spate/hub/text/tokenizer.hpp"

#include <algorithm>
#include <map>

#include "spate/hub/text/added_tokens.hpp"
#include "spate/hub/text/byte_alphabet.hpp"
#include "spate/hub/text/byte_pair_model.hpp"
#include "spate/hub/text/tokenizer_spec.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub {
namespace {

std::unordered_set<Token> special_ids(std::span<const AddedToken> tokens) {
  std::unordered_set<Token> ids;
  for (const AddedToken& token : tokens) {
    if (token.special) ids.insert(token.id);
  }
  return ids;
}

/// Takes all but an unfinished last character out of `bytes`, with U+FFFD for what isn't UTF-8.
std::string take_characters(std::string& bytes) {
  std::string text;
  size_t at = 0;
  while (at < bytes.size()) {
    const Character character = character_at(bytes, at);
    if (character.state == Character::State::Unfinished) break;
    text += to_utf8(character.code);
    at += character.size;
  }
  bytes.erase(0, at);
  return text;
}

}  // namespace

struct Tokenizer::Parts {
  explicit Parts(TokenizerSpec spec)
      : normalizers(std::move(spec.normalizers)),
        pre_tokenizers(std::move(spec.pre_tokenizers)),
        model(std::move(spec.model), special_ids(spec.added_tokens)),
        decoder(std::move(spec.decoder)),
        opening(std::move(spec.opening)),
        size(model.size()) {
    std::vector<AddedToken> raw;
    std::vector<AddedToken> normalized;
    for (AddedToken& token : spec.added_tokens) {
      size = std::max(size, size_t{token.id} + 1);
      added_ids.insert_or_assign(token.content, token.id);
      if (token.normalized) token.content = normalize(normalizers, MarkedText(token.content)).text();
      added_texts.insert_or_assign(token.id, token.special ? "" : token.content);
      (token.normalized ? normalized : raw).push_back(std::move(token));
    }
    raw_finder = AddedTokenFinder(std::move(raw));
    normalized_finder = AddedTokenFinder(std::move(normalized));
  }

  /// Empty for a special token or an unused id.
  std::string_view visible_text(Token token) const {
    const auto added = added_texts.find(token);
    return added == added_texts.end() ? model.text_of(token) : added->second;
  }

  void encode_normalized(const MarkedText& text, bool starts_input, std::vector<Token>& tokens) const {
    for (const auto& [range, token] : normalized_finder.segments(text)) {
      if (token) {
        tokens.push_back(*token);
        continue;
      }
      const bool first = starts_input && range.begin == 0;
      for (const std::string& word :
           split_words(pre_tokenizers, text.text().substr(range.begin, range.size()), first)) {
        model.encode(word, tokens);
      }
    }
  }

  std::vector<Normalizer> normalizers;
  std::vector<PreTokenizer> pre_tokenizers;
  BytePairModel model;
  DecoderSpec decoder;
  std::vector<Token> opening;
  size_t size;
  AddedTokenFinder raw_finder;
  AddedTokenFinder normalized_finder;
  std::map<std::string, Token, std::less<>> added_ids;
  std::map<Token, std::string> added_texts;
};

Tokenizer::Tokenizer(TokenizerSpec spec) : parts_(std::make_shared<Parts>(std::move(spec))) {}

std::vector<Token> Tokenizer::encode(std::string_view text) const { return encode(MarkedText(std::string(text))); }

std::vector<Token> Tokenizer::encode(const MarkedText& text) const {
  require_utf8(text.text(), "the text to tokenize");
  std::vector<Token> tokens;
  for (const auto& [range, token] : parts_->raw_finder.segments(text)) {
    if (token) {
      tokens.push_back(*token);
    } else {
      parts_->encode_normalized(normalize(parts_->normalizers, text.substr(range.begin, range.size())),
                                range.begin == 0, tokens);
    }
  }
  return tokens;
}

std::optional<Token> Tokenizer::find(std::string_view token_text) const {
  const auto added = parts_->added_ids.find(token_text);
  return added == parts_->added_ids.end() ? parts_->model.find(token_text) : added->second;
}

size_t Tokenizer::size() const { return parts_->size; }

const std::vector<Token>& Tokenizer::opening() const { return parts_->opening; }

std::string Tokenizer::bytes_of(Token token) const {
  MarkedText text(std::string(parts_->visible_text(token)));
  if (text.size() == 0) {
    const auto special = std::ranges::find(parts_->added_ids, token, [](const auto& entry) { return entry.second; });
    return special == parts_->added_ids.end() ? "" : special->first;
  }
  const DecoderSpec& decoder = parts_->decoder;
  if (decoder.byte_level) return from_byte_alphabet(text.text()).value_or(text.text());
  for (const Replace& replace : decoder.replacements) text = replace(text);
  const auto byte = decoder.byte_fallback ? fallback_byte(text.text()) : std::nullopt;
  return byte ? std::string(1, *byte) : text.text();
}

StreamDecoder::StreamDecoder(const Tokenizer& tokenizer, bool in_the_middle)
    : parts_(tokenizer.parts_),
      at_first_token_(!in_the_middle),
      stripped_(in_the_middle ? parts_->decoder.strip_count : 0) {}

std::string StreamDecoder::push(Token token) {
  const DecoderSpec& decoder = parts_->decoder;
  const std::string spelling(parts_->visible_text(token));
  if (spelling.empty()) return "";
  if (decoder.byte_level) {
    held_ += from_byte_alphabet(spelling).value_or(spelling);
    return take_characters(held_);
  }

  MarkedText text(spelling);
  if (std::exchange(at_first_token_, false) && decoder.first_token_replacement) {
    text = (*decoder.first_token_replacement)(text);
  }
  for (const Replace& replace : decoder.replacements) text = replace(text);
  if (const auto byte = decoder.byte_fallback ? fallback_byte(text.text()) : std::nullopt) {
    held_ += *byte;
    return "";
  }
  return strip_start(take_byte_run() + text.text());
}

std::string StreamDecoder::finish() {
  std::string rest;
  if (!parts_->decoder.byte_level) {
    rest = strip_start(take_byte_run());
  } else if (!held_.empty()) {
    rest = kReplacementCharacter;
  }
  held_.clear();
  at_first_token_ = true;
  stripped_ = 0;
  return rest;
}

/// One bad byte spoils a whole run of fallback bytes, so none of it is certain until it ends.
std::string StreamDecoder::take_byte_run() {
  std::string run = std::exchange(held_, {});
  if (!find_invalid_utf8(run)) return run;
  std::string replaced;
  for (size_t i = 0; i < run.size(); ++i) replaced += kReplacementCharacter;
  return replaced;
}

std::string StreamDecoder::strip_start(std::string text) {
  const DecoderSpec& decoder = parts_->decoder;
  for (; stripped_ < decoder.strip_count && text.starts_with(decoder.strip_character); ++stripped_) {
    text.erase(0, decoder.strip_character.size());
  }
  if (!text.empty()) stripped_ = decoder.strip_count;
  return text;
}

}  // namespace spate::hub
