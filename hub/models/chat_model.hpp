#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "spate/hub/models/language_model.hpp"
#include "spate/hub/text/chat.hpp"
#include "spate/hub/text/tokenizer.hpp"
#include "spate/kernels/sampling/sampling.hpp"

namespace spate::hub {

struct ReplyOptions {
  std::optional<uint32_t> max_tokens;  ///< By default kDefaultReplyTokens, or what the context has room for.
  // By default the model's own, from generation_config.json.
  std::optional<float> temperature;
  std::optional<uint32_t> top_k;
  std::optional<float> top_p;
  std::optional<float> min_p;
  uint32_t seed = 0;
  bool profile = false;
};
inline constexpr uint32_t kDefaultReplyTokens = 2048;

enum class Ending : uint8_t { Finished, TokenLimit, ContextFull };

struct Reply {
  Ending ending = Ending::Finished;
  uint32_t prompt_tokens = 0;
  uint32_t reply_tokens = 0;
  std::vector<StepTime> profile;  ///< Of the last token, if the options ask for it.
};

/// A language model with its tokenizer, chat template and generation settings: all of a Hugging Face folder.
class ChatModel {
 public:
  ChatModel(const std::filesystem::path& folder, Device& device);

  /// Hands over the reply as it is made, in whole characters. Throws an Error when the prompt doesn't fit.
  Reply reply(const Registry& registry, std::span<const Message> messages, const ReplyOptions& options,
              const std::function<void(std::string_view)>& on_text) const;

 private:
  std::unique_ptr<LanguageModel> model_;
  Tokenizer tokenizer_;
  ChatFormat format_;
  std::vector<Token> stop_tokens_;
  kernels::Sampling sampling_;
};

}  // namespace spate::hub
