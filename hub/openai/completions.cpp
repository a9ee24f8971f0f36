#include <ranges>

#include "spate/hub/openai/completion.hpp"
#include "spate/hub/openai/routes.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub::openai {
namespace {

using http::Json;

class TextWriter final : public ChoiceWriter {
 public:
  TextWriter(Tokenizer tokenizer, const CompletionOptions& options, std::string echo)
      : tokenizer_(std::move(tokenizer)),
        alternatives_(options.alternatives),
        streams_(options.stream),
        echo_(std::move(echo)),
        whole_(blank()) {}

  std::vector<Json> add(Piece& piece) override {
    piece.text.insert(0, std::exchange(echo_, {}));
    Json chunk = blank();
    write(piece, streams_ ? chunk : whole_);
    if (piece.token && alternatives_) {
      const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
      offset_ += std::ranges::count_if(tokenizer_.bytes_of(piece.token->token), starts_character);
    }
    if (piece.text.empty() && piece.finish.empty() && !alternatives_) return {};
    return {chunk};
  }
  Json whole() const override { return whole_; }

 private:
  Json blank() const {
    Json choice{{"index", 0}, {"text", ""}, {"logprobs", nullptr}, {"finish_reason", nullptr}};
    for (const char* key : {"tokens", "token_logprobs", "top_logprobs", "text_offset"}) {
      if (alternatives_) choice["logprobs"][key] = Json::array();
    }
    return choice;
  }

  /// As OpenAI spells a token that is only part of a character.
  std::string spelling(Token token) const {
    std::string bytes = tokenizer_.bytes_of(token);
    if (!find_invalid_utf8(bytes)) return bytes;
    std::string escaped = "bytes:";
    for (const char byte : bytes) escaped += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    return escaped;
  }

  void write(const Piece& piece, Json& choice) const {
    choice["text"].get_ref<std::string&>() += piece.text;
    if (!piece.finish.empty()) choice["finish_reason"] = piece.finish;
    if (!piece.token || !alternatives_) return;
    const Odds& odds = *piece.token->odds;
    Json likeliest = Json::object();
    for (const Alternative& other : odds.likeliest | std::views::take(*alternatives_)) {
      likeliest.emplace(spelling(other.token), other.log_probability);
    }
    likeliest[spelling(piece.token->token)] = odds.log_probability;
    Json& all = choice["logprobs"];
    all["tokens"].push_back(spelling(piece.token->token));
    all["token_logprobs"].push_back(odds.log_probability);
    all["top_logprobs"].push_back(likeliest);
    all["text_offset"].push_back(offset_);
  }

  Tokenizer tokenizer_;
  std::optional<uint32_t> alternatives_;
  bool streams_;
  std::string echo_;
  Json whole_;
  int64_t offset_ = 0;
};

/// Each is a string, or an array of tokens.
Json read_prompts(http::Fields& body) {
  const auto is_token = [](const Json& item) { return item.is_number_unsigned() && item <= UINT32_MAX; };
  const auto is_prompt = [&](const Json& one) {
    return one.is_string() || (one.is_array() && !one.empty() && std::ranges::all_of(one, is_token));
  };
  const Json& given = body.any("prompt");
  if (is_prompt(given)) return Json::array({given});
  if (!given.is_array() || given.empty() || !std::ranges::all_of(given, is_prompt)) {
    body.must_be("prompt", "a string, an array of tokens, or an array of either");
  }
  return given;
}

http::Answer answer_completion(Catalog& catalog, const http::Call& call) {
  constexpr uint32_t kUsualTokens = 16;
  const Json json = http::parse_body(call);
  http::Fields body(json);
  CompletionOptions options = CompletionOptions::read(body);
  options.reply.max_tokens = options.reply.max_tokens.value_or(kUsualTokens);
  options.format.in_the_middle = true;
  options.alternatives = body.integer("logprobs", 0, kMostAlternatives);
  const Json given = read_prompts(body);
  const bool echoes = body.flag("echo").value_or(false);
  if (echoes && options.alternatives) body.unsupported("echo", "a prompt's log probabilities aren't computed");
  body.allow_only("suffix", {""}, "the models only continue a text");
  body.allow_only("best_of", {options.choices}, "every reply that is made is given");
  body.finish();

  const auto model = catalog.find_as<ServedChat>(options.model);
  const std::shared_ptr<void> places = model->take_places(given.size() * options.choices);
  const Tokenizer& tokenizer = model->text().tokenizer();
  std::vector<Prompt> prompts;
  for (const Json& prompt : given) {
    std::vector<Token>& tokens = prompts.emplace_back().tokens;
    tokens = prompt.is_string() ? tokenizer.encode(prompt.get<std::string>()) : prompt.get<std::vector<Token>>();
    if (prompt.is_string() &&
        !std::ranges::equal(tokens | std::views::take(tokenizer.opening().size()), tokenizer.opening())) {
      tokens.insert_range(tokens.begin(), tokenizer.opening());
    }
  }
  const auto make_writer = [&](size_t prompt) {
    std::string echo = echoes && given[prompt].is_string() ? given[prompt].get<std::string>() : "";
    if (echoes && given[prompt].is_array()) {
      StreamDecoder decoder(tokenizer);
      for (const Token token : prompts[prompt].tokens) echo += decoder.push(token);
      echo += decoder.finish();
    }
    return std::make_unique<TextWriter>(tokenizer, options, echo);
  };
  return complete(*model, options, prompts, places,
                  {"cmpl-", "text_completion", "text_completion", "prompt", make_writer}, call);
}

}  // namespace

http::Route completions_route(Catalog& catalog) {
  return {"POST", "/v1/completions", [&catalog](const http::Call& call) { return answer_completion(catalog, call); }};
}

}  // namespace spate::hub::openai
