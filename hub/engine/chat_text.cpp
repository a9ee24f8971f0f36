#include "spate/hub/engine/chat_model.hpp"

#include <future>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {
namespace {

kernels::Sampling sampling_of(const Settings& settings, std::string_view temperature) {
  kernels::Sampling sampling;
  if (!settings.is_zero(temperature)) sampling.temperature = static_cast<float>(settings.positive(temperature, 1));
  if (!settings.is_zero("top_k")) sampling.top_k = settings.size("top_k", 0);
  sampling.top_p = static_cast<float>(settings.fraction("top_p", 1));
  sampling.min_p = static_cast<float>(settings.fraction("min_p", 0));
  return sampling;
}

}  // namespace

ChatModel::ChatModel(const Checkpoint& checkpoint, Device& device) {
  const Gguf* file = checkpoint.gguf();
  const std::filesystem::path& folder = checkpoint.path();
  auto text = std::async(std::launch::async, [&] {
    return file != nullptr ? Text{Tokenizer::load(*file), ChatFormat::load(*file)}
                           : Text{Tokenizer::load(folder), ChatFormat::load(folder)};
  });
  model_ = LanguageModel::load(checkpoint, device);
  text_ = std::make_unique<const Text>(text.get());

  if (file != nullptr) {
    const Settings generation = Settings::read(*file, "general.sampling.");
    if (generation.has("temp")) sampling_ = sampling_of(generation, "temp");
    const Settings tokens = Settings::read(*file, "tokenizer.ggml.");
    for (const char* key : {"eot_token_id", "eom_token_id"}) stop_tokens_.append_range(tokens.tokens(key));
    // GGUF keeps one of a model's end tokens, and often not the one that ends a turn.
    for (const char* name : {"<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|im_end|>", "<|endoftext|>"}) {
      if (const auto token = text_->tokenizer.find(name)) stop_tokens_.push_back(*token);
    }
  } else {
    const std::filesystem::path own = folder / "generation_config.json";
    const Settings generation = std::filesystem::exists(own) ? Settings::read(own) : checkpoint.settings();
    if (generation.flag("do_sample", false)) sampling_ = sampling_of(generation, "temperature");
    stop_tokens_ = generation.tokens("eos_token_id");
  }
  // Fine-tuned models often name the end of a turn only in the tokenizer's settings.
  if (const auto end = text_->format.eos_token()) {
    if (const auto token = text_->tokenizer.find(*end)) stop_tokens_.push_back(*token);
  }
}

Request ChatModel::request(std::span<const Message> messages, const ReplyOptions& options,
                           const std::function<void(std::string_view)>& on_text,
                           const std::function<void(const Outcome&)>& on_end) const {
  std::vector<Token> prompt = text_->format.encode(text_->tokenizer, messages);
  if (prompt.empty()) fail("the chat template made an empty prompt");
  const auto decoder = std::make_shared<StreamDecoder>(text_->tokenizer);
  return {.prompt = std::move(prompt),
          .max_tokens = options.max_tokens.value_or(kDefaultReplyTokens),
          .sampling = {.temperature = options.temperature.value_or(sampling_.temperature),
                       .top_k = options.top_k.value_or(sampling_.top_k),
                       .top_p = options.top_p.value_or(sampling_.top_p),
                       .min_p = options.min_p.value_or(sampling_.min_p),
                       .seed = options.seed},
          .stop_tokens = stop_tokens_,
          .on_token =
              [=](Token token) {
                on_text(decoder->push(token));
                return true;
              },
          .on_end =
              [=](const Outcome& outcome) {
                on_text(decoder->finish());
                on_end(outcome);
              }};
}

}  // namespace spate::hub
