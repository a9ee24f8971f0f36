#include "spate/hub/engine/chat_text.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {
namespace {

kernels::Sampling sampling_of(const Settings& settings, std::string_view temperature) {
  kernels::Sampling sampling;
  if (!settings.is_zero(temperature)) sampling.temperature = static_cast<float>(settings.positive(temperature, 1));
  if (!settings.is_zero("top_k") && !settings.equals("top_k", -1)) sampling.top_k = settings.size("top_k", 0);
  sampling.top_p = static_cast<float>(settings.fraction("top_p", 1));
  sampling.min_p = static_cast<float>(settings.fraction("min_p", 0));
  return sampling;
}

template <typename Part>
Part load_part(const Checkpoint& checkpoint) {
  return checkpoint.gguf() != nullptr ? Part::load(*checkpoint.gguf()) : Part::load(checkpoint.path());
}

std::shared_ptr<const Vision> load_vision(const Checkpoint& checkpoint, const Tokenizer& tokenizer) {
  auto vision = std::make_shared<const Vision>(Vision::read(checkpoint));
  // Otherwise a message's text could pass for a picture.
  const bool special = vision->token < tokenizer.size() && StreamDecoder(tokenizer).push(vision->token).empty() &&
                       tokenizer.encode(tokenizer.bytes_of(vision->token)) == std::vector{vision->token};
  if (!special) checkpoint.general().refuse("image_token_id", "one of the tokenizer's special tokens");
  return vision;
}

}  // namespace

ChatText::ChatText(const Checkpoint& checkpoint) : tokenizer_(load_part<Tokenizer>(checkpoint)) {
  try {
    format_ = load_part<ChatFormat>(checkpoint);
  } catch (const Error& error) {
    format_ = std::unexpected(error.what());
  }
  try {
    in_parts_ = format_ && Vision::is_in(checkpoint) && format_->needs_parts();
    vision_ = load_vision(checkpoint, tokenizer_);
  } catch (const Error& error) {
    vision_ = std::unexpected(error.what());
  }

  const Gguf* file = checkpoint.gguf();
  if (file != nullptr) {
    const Settings generation = Settings::read(*file, "general.sampling.");
    if (generation.has("temp")) sampling_ = sampling_of(generation, "temp");
    const Settings tokens = Settings::read(*file, "tokenizer.ggml.");
    for (const char* key : {"eos_token_id", "eot_token_id", "eom_token_id"})
      stop_tokens_.append_range(tokens.tokens(key));
    // GGUF keeps one of a model's end tokens, and often not the one that ends a turn.
    for (const char* name : {"<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|im_end|>", "<|endoftext|>"}) {
      if (const auto token = tokenizer_.find(name)) stop_tokens_.push_back(*token);
    }
  } else {
    const std::filesystem::path own = checkpoint.path() / "generation_config.json";
    const Settings generation = std::filesystem::exists(own) ? Settings::read(own) : checkpoint.settings();
    if (generation.flag("do_sample", false)) sampling_ = sampling_of(generation, "temperature");
    stop_tokens_ = generation.tokens("eos_token_id");
  }
  // Fine-tuned models often name the end of a turn only in the tokenizer's settings.
  if (const auto end = format_ ? format_->eos_token() : std::nullopt) {
    if (const auto token = tokenizer_.find(*end)) stop_tokens_.push_back(*token);
  }
}

const ChatFormat& ChatText::format() const {
  if (!format_) throw Error(format_.error());
  return *format_;
}

Prompt ChatText::prompt(std::span<const Message> messages, PromptPictures pictures, ChatExtras extras) const {
  extras.in_parts = in_parts_;
  if (pictures.empty()) return {format().encode(tokenizer_, messages, extras)};
  const Vision& vision = *pictures[0].vision;
  PictureTexts texts{.placeholder = tokenizer_.bytes_of(vision.token)};
  for (const auto& picture : pictures) {
    std::string tile;
    for (uint64_t i = 0; i < vision.tokens_of_tile(picture.tiling).area(); ++i) tile += texts.placeholder;
    texts.replacements.push_back(vision.text(picture.tiling, tile));
  }
  return {format().encode(tokenizer_, messages, extras, texts), std::move(pictures)};
}

Request ChatText::request(Prompt prompt, const ReplyOptions& options) const {
  return {.prompt = std::move(prompt.tokens),
          .pictures = std::move(prompt.pictures),
          .max_tokens = options.max_tokens.value_or(kDefaultReplyTokens),
          .sampling = {.temperature = options.temperature.value_or(sampling_.temperature),
                       .top_k = options.top_k.value_or(sampling_.top_k),
                       .top_p = options.top_p.value_or(sampling_.top_p),
                       .min_p = options.min_p.value_or(sampling_.min_p),
                       .presence_penalty = options.presence_penalty,
                       .frequency_penalty = options.frequency_penalty,
                       .seed = options.seed},
          .stop_tokens = stop_tokens_};
}

}  // namespace spate::hub
