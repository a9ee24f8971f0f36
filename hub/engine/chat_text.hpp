#pragma once

#include <optional>
#include <span>
#include <string_view>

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
  uint32_t seed = 0;
};
inline constexpr uint32_t kDefaultReplyTokens = 2048;

/// A language model with its tokenizer, chat template and generation settings.
class ChatModel {
 public:
  ChatModel(const Checkpoint& checkpoint, Device& device);

  const LanguageModel& model() const { return *model_; }

  /// A request for an Engine of this model, which hands over its reply in whole characters, and then its outcome.
  Request request(std::span<const Message> messages, const ReplyOptions& options,
                  const std::function<void(std::string_view)>& on_text,
                  const std::function<void(const Outcome&)>& on_end) const;

 private:
  struct Text {
    Tokenizer tokenizer;
    ChatFormat format;
  };

  std::unique_ptr<LanguageModel> model_;
  std::unique_ptr<const Text> text_;
  std::vector<Token> stop_tokens_;
  kernels::Sampling sampling_;
};

}  // namespace spate::hub
