#pragma once

#include <expected>
#include <optional>

#include "spate/hub/engine/engine.hpp"
#include "spate/hub/text/chat.hpp"
#include "spate/hub/text/tokenizer.hpp"

namespace spate::hub {

struct ReplyOptions {
  std::optional<uint32_t> max_tokens;  ///< By default kDefaultReplyTokens, or what the context has room for.
  // By default the model's own.
  std::optional<float> temperature;
  std::optional<uint32_t> top_k;
  std::optional<float> top_p;
  std::optional<float> min_p;
  float presence_penalty = 0;
  float frequency_penalty = 0;
  uint32_t seed = 0;
};
inline constexpr uint32_t kDefaultReplyTokens = 2048;

/// The part of a language model that needs no device: its tokenizer, chat template, processor and generation settings.
class ChatText {
 public:
  explicit ChatText(const Checkpoint& checkpoint);

  const Tokenizer& tokenizer() const { return tokenizer_; }
  /// Throws an Error that says why there is none, as for a base model.
  const ChatFormat& format() const;
  /// Or why it takes no pictures.
  const std::expected<std::shared_ptr<const Vision>, std::string>& vision() const { return vision_; }
  /// `pictures` are those of the messages, in their order. Throws an Error when the template refuses the conversation.
  Prompt prompt(std::span<const Message> messages, PromptPictures pictures, ChatExtras extras = {}) const;
  /// One for an Engine of this model, still without its functions.
  Request request(Prompt prompt, const ReplyOptions& options) const;

 private:
  Tokenizer tokenizer_;
  std::expected<ChatFormat, std::string> format_;
  std::expected<std::shared_ptr<const Vision>, std::string> vision_;
  bool in_parts_ = false;
  std::vector<Token> stop_tokens_;
  kernels::Sampling sampling_;
};

}  // namespace spate::hub
