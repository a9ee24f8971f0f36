#include <ranges>

#include "spate/hub/openai/chat_request.hpp"
#include "spate/hub/openai/picture_parts.hpp"
#include "spate/hub/openai/routes.hpp"
#include "spate/hub/openai/tool_calls.hpp"

namespace spate::hub::openai {
namespace {

using http::Json;

class MessageWriter final : public ChoiceWriter {
 public:
  MessageWriter(const ChatRequest& request, Tokenizer tokenizer, std::optional<CallSyntax> syntax)
      : tokenizer_(std::move(tokenizer)),
        alternatives_(request.options.alternatives),
        streams_(request.options.stream),
        must_call_(request.must_call),
        one_call_(request.one_call) {
    if (request.tools.is_null()) return;
    reader_.emplace(*syntax, request.tools);
    if (must_call_) reader_->push(call_opening(*syntax, request.must_call_name), false);
  }

  std::vector<Json> add(Piece& piece) override {
    std::vector<Json> chunks;
    if (!std::exchange(begun_, true)) chunks.push_back(chunk({{"role", "assistant"}, {"content", ""}}));
    CallReader::Read read = reader_ ? reader_->push(piece.text, !piece.finish.empty()) : CallReader::Read{piece.text};
    if (one_call_ && !read.calls.empty()) {
      read.calls.resize(1);
      piece.finish = "stop";
    }
    if (must_call_ && calls_.empty() && read.calls.empty() && !read.text.empty() && piece.finish != "length") {
      throw Refusal(Status::Failed, "tool_call_failed",
                    fmt::format("the model's call is malformed: {:.300}", read.text), "tool_choice");
    }

    content_ += read.text;
    if (piece.token && alternatives_) {
      if (streams_) odds_.clear();
      odds_.push_back(odds_of(*piece.token));
      chunks.push_back(chunk({{"content", read.text}}));
      chunks.back()["logprobs"] = {{"content", Json::array({odds_.back()})}, {"refusal", nullptr}};
    } else if (!read.text.empty()) {
      chunks.push_back(chunk({{"content", read.text}}));
    }
    for (const ToolCall& call : read.calls) {
      Json written{
          {"id", call.id}, {"type", "function"}, {"function", {{"name", call.name}, {"arguments", call.arguments}}}};
      calls_.push_back(written);
      written["index"] = calls_.size() - 1;
      chunks.push_back(chunk({{"tool_calls", Json::array({written})}}));
    }
    if (piece.finish.empty()) return chunks;
    finish_ = piece.finish == "stop" && !calls_.empty() ? "tool_calls" : piece.finish;
    chunks.push_back(chunk(Json::object()));
    chunks.back()["finish_reason"] = finish_;
    return chunks;
  }

  Json whole() const override {
    Json message{{"role", "assistant"}, {"content", content_}, {"refusal", nullptr}};
    if (!calls_.empty()) message["tool_calls"] = calls_;
    if (!calls_.empty() && content_.find_first_not_of(" \n") == std::string::npos) message["content"] = nullptr;
    const Json odds = alternatives_ ? Json{{"content", odds_}, {"refusal", nullptr}} : Json();
    return {{"index", 0}, {"message", message}, {"logprobs", odds}, {"finish_reason", finish_}};
  }

 private:
  static Json chunk(const Json& delta) {
    return {{"index", 0}, {"delta", delta}, {"logprobs", nullptr}, {"finish_reason", nullptr}};
  }

  Json entry(Token token, float log_probability) const {
    const std::string bytes = tokenizer_.bytes_of(token);
    return {
        {"token", bytes}, {"logprob", log_probability}, {"bytes", std::vector<uint8_t>(bytes.begin(), bytes.end())}};
  }

  Json odds_of(const Drawn& drawn) const {
    Json own = entry(drawn.token, drawn.odds->log_probability);
    Json& others = own["top_logprobs"] = Json::array();
    for (const Alternative& other : drawn.odds->likeliest | std::views::take(*alternatives_)) {
      others.push_back(entry(other.token, other.log_probability));
    }
    return own;
  }

  Tokenizer tokenizer_;
  std::optional<uint32_t> alternatives_;
  bool streams_;
  bool must_call_;
  bool one_call_;
  std::optional<CallReader> reader_;
  bool begun_ = false;
  std::string content_;
  Json calls_ = Json::array();
  Json odds_ = Json::array();
  std::string finish_;
};

/// A template that has no place for tools would drop them silently.
std::optional<CallSyntax> syntax_for(const ChatRequest& request, const ChatFormat& format) {
  const bool has_calls =
      std::ranges::any_of(request.messages, [](const Message& one) { return !one.tool_calls.empty(); });
  if (request.tools.is_null() && !has_calls) return std::nullopt;
  if (const auto syntax = call_syntax_of(format)) return syntax;
  throw Refusal(
      Status::Invalid, "unsupported_parameter",
      fmt::format("tools can't be honoured: the chat template of {} has no place for them, or writes calls in a way "
                  "that the hub can't read",
                  request.options.model),
      "tools");
}

Prompt prompt_for(const ChatRequest& request, const ChatText& text, PromptPictures pictures,
                  std::optional<CallSyntax> syntax) {
  Json variables = request.variables;
  // A call mustn't start inside a thought that the template has opened.
  if (request.must_call) variables["enable_thinking"] = false;
  const auto unless_null = [](const Json& value) { return value.is_null() ? "" : http::text_of(value); };
  Prompt prompt =
      text.prompt(request.messages, std::move(pictures), {unless_null(request.tools), unless_null(variables)});
  if (!request.must_call) return prompt;
  const std::string marker = syntax == CallSyntax::List ? "[TOOL_CALLS]" : "";
  prompt.tokens.append_range(text.tokenizer().encode(marker + call_opening(*syntax, request.must_call_name)));
  return prompt;
}

http::Answer answer_chat(Catalog& catalog, const http::Call& call) {
  const Json body = http::parse_body(call);
  ChatRequest request = ChatRequest::read(body);
  CompletionOptions& options = request.options;
  const auto model = catalog.find_as<ServedChat>(options.model);
  const std::shared_ptr<void> places = model->take_places(options.choices);
  const ChatText& text = model->text();
  options.reply.max_tokens = options.reply.max_tokens.value_or(model->settings().max_tokens);
  if (!request.tools.is_null()) options.format.shown = {std::string(kCallStart), std::string(kCallEnd)};

  const std::optional<CallSyntax> syntax = blaming("messages", [&] { return syntax_for(request, text.format()); });
  std::vector<Prompt> prompts;
  prompts.push_back(blaming("messages", [&] {
    return prompt_for(request, text, read_pictures(request.pictures, *model, call.client_left), syntax);
  }));
  const auto make_writer = [&](size_t) { return std::make_unique<MessageWriter>(request, text.tokenizer(), syntax); };
  return complete(*model, options, std::move(prompts), places,
                  {"chatcmpl-", "chat.completion", "chat.completion.chunk", "messages", make_writer}, call);
}

}  // namespace

http::Route chat_completions_route(Catalog& catalog) {
  return {.method = "POST",
          .path = "/v1/chat/completions",
          .handle = [&catalog](const http::Call& call) { return answer_chat(catalog, call); },
          .takes_data_urls = true};
}

}  // namespace spate::hub::openai
