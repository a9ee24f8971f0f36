#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spate/hub/text/marked_text.hpp"
#include "spate/hub/text/token.hpp"

namespace spate::hub {

class Gguf;
struct TokenizerSpec;

/// A byte-pair tokenizer that gives the ids of Hugging Face's `tokenizers`. Cheap to copy, and safe on many threads.
class Tokenizer {
 public:
  /// Reads the folder's tokenizer.json. Throws an Error that names any part of it that isn't supported.
  static Tokenizer load(const std::filesystem::path& folder);
  /// The same without the steps that only encoding takes, which then need not be supported. It is only for decoding.
  static Tokenizer load_for_decoding(const std::filesystem::path& folder);
  static Tokenizer load(const Gguf& file);
  explicit Tokenizer(TokenizerSpec spec);

  /// Adds no special tokens, and recognises those in the text. Throws an Error when the text isn't UTF-8.
  std::vector<Token> encode(std::string_view text) const;
  /// The same, except that a special token with a typed byte stays text.
  std::vector<Token> encode(const MarkedText& text) const;

  /// The special tokens that go before a plain text, such as Llama's first.
  const std::vector<Token>& opening() const;
  /// A token by itself, special ones too. It need not be UTF-8.
  std::string bytes_of(Token token) const;

  /// The token that the vocabulary spells so.
  std::optional<Token> find(std::string_view token_text) const;
  /// One more than the highest id.
  size_t size() const;

 private:
  friend class StreamDecoder;
  struct Parts;

  std::shared_ptr<const Parts> parts_;
};

/// Turns tokens into text as they come. Special tokens and ids outside the vocabulary give nothing.
class StreamDecoder {
 public:
  /// In the middle of a text, the first token keeps its leading space.
  explicit StreamDecoder(const Tokenizer& tokenizer, bool in_the_middle = false);

  /// The whole characters that are now certain; often none. Bytes that aren't UTF-8 become U+FFFD.
  std::string push(Token token);
  /// What was held back. The decoder is then as new.
  std::string finish();

 private:
  std::string take_byte_run();
  std::string strip_start(std::string text);

  std::shared_ptr<const Tokenizer::Parts> parts_;
  std::string held_;
  bool at_first_token_ = true;
  size_t stripped_ = 0;
};

}  // namespace spate::hub
