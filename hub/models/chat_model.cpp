#include "spate/hub/models/chat_model.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/models/decoder.hpp"
#include "spate/hub/models/settings.hpp"

namespace spate::hub {
namespace {

kernels::Sampling sampling_of(const Settings& generation) {
  kernels::Sampling sampling;
  if (!generation.flag("do_sample", false)) return sampling;
  if (!generation.is_zero("temperature"))
    sampling.temperature = static_cast<float>(generation.positive("temperature", 1));
  if (!generation.is_zero("top_k")) sampling.top_k = generation.size("top_k", 0);
  sampling.top_p = static_cast<float>(generation.fraction("top_p", 1));
  sampling.min_p = static_cast<float>(generation.fraction("min_p", 0));
  return sampling;
}

}  // namespace

ChatModel::ChatModel(const std::filesystem::path& folder, Device& device)
    : model_(LanguageModel::load(folder, device)),
      tokenizer_(Tokenizer::load(folder)),
      format_(ChatFormat::load(folder)) {
  const std::filesystem::path own = folder / "generation_config.json";
  const Settings generation = Settings::read(std::filesystem::exists(own) ? own : folder / "config.json");
  sampling_ = sampling_of(generation);
  stop_tokens_ = generation.tokens("eos_token_id");
  // Fine-tuned models often name the end of a turn only in the tokenizer's settings.
  if (const auto text = format_.eos_token()) {
    if (const auto token = tokenizer_.find(*text)) stop_tokens_.push_back(*token);
  }
}

Reply ChatModel::reply(const Registry& registry, std::span<const Message> messages, const ReplyOptions& options,
                       const std::function<void(std::string_view)>& on_text) const {
  const std::vector<Token> prompt = format_.encode(tokenizer_, messages);
  if (prompt.empty()) fail("the chat template made an empty prompt");
  if (prompt.size() >= model_->longest_context()) {
    fail("the prompt has {} tokens, and the model's context holds {}, reply included", prompt.size(),
         model_->longest_context());
  }
  Reply reply{.prompt_tokens = static_cast<uint32_t>(prompt.size())};
  const uint32_t wanted = options.max_tokens.value_or(kDefaultReplyTokens);
  const uint32_t limit = std::min(wanted, model_->longest_context() - reply.prompt_tokens);
  reply.ending = limit == wanted ? Ending::TokenLimit : Ending::ContextFull;

  Decoder decoder(*model_, registry, reply.prompt_tokens + limit,
                  {.temperature = options.temperature.value_or(sampling_.temperature),
                   .top_k = options.top_k.value_or(sampling_.top_k),
                   .top_p = options.top_p.value_or(sampling_.top_p),
                   .min_p = options.min_p.value_or(sampling_.min_p),
                   .seed = options.seed});
  for (const Token token : std::span(prompt).first(prompt.size() - 1)) decoder.feed(token);
  StreamDecoder text(tokenizer_);
  for (Token token = prompt.back(); reply.reply_tokens < limit; ++reply.reply_tokens) {
    token = decoder.step(token);
    if (std::ranges::contains(stop_tokens_, token)) {
      reply.ending = Ending::Finished;
      break;
    }
    on_text(text.push(token));
  }
  on_text(text.finish());
  if (options.profile) reply.profile = decoder.step_recording().profile();
  return reply;
}

}  // namespace spate::hub
