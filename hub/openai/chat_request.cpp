#include "spate/hub/openai/chat_request.hpp"

#include <algorithm>
#include <cctype>

namespace spate::hub::openai {
namespace {

using http::Fields;
using http::Json;

void read_content(Fields& fields, Message& message, std::vector<Fields>& pictures) {
  const Json& content = fields.any("content");
  if (content.is_string()) {
    message.content = content;
    return;
  }
  if (!content.is_array() && !(content.is_null() && message.role == "assistant"))
    fields.must_be("content", "a string, or an array of parts");
  for (Fields& part : fields.objects("content")) {
    const std::string type = part.required_text("type");
    if (type == "image_url") {
      if (message.role != "user") part.unsupported("type", "only a user's message can hold a picture");
      message.pictures.push_back(message.content.size());
      pictures.push_back(std::move(part));
      continue;
    }
    if (type != "text" && type != "refusal")
      part.unsupported("type", fmt::format("a part is text or an image_url, and not {:.40}", type));
    const bool after_text = message.content.size() > (message.pictures.empty() ? 0 : message.pictures.back());
    message.content += (after_text ? "\n" : "") + part.required_text(type);
  }
}

Fields function_of(Fields& owner) {
  owner.allow_only("type", {"function"}, "the only tools are functions");
  std::optional<Fields> function = owner.object("function");
  if (!function) owner.must_be("function", "an object");
  return *function;
}

/// Clients send the hub's own messages back, with whatever their library has added, so unknown members are let be.
Message read_message(Fields& fields, std::vector<Fields>& pictures) {
  Message message{.role = fields.required_text("role")};
  if (message.role == "developer") message.role = "system";
  if (!std::ranges::contains(std::array{"system", "user", "assistant", "tool"}, message.role)) {
    fields.must_be("role", "system, developer, user, assistant or tool");
  }
  fields.allow_only("function_call", {}, "tool_calls has replaced it");
  fields.allow_only("audio", {}, "chat models take no sound");
  read_content(fields, message, pictures);
  message.name = fields.text("name").value_or("");
  message.reasoning = fields.text("reasoning_content").value_or("");
  if (message.role == "tool") message.tool_call_id = fields.required_text("tool_call_id");
  for (Fields& call : fields.objects("tool_calls")) {
    Fields function = function_of(call);
    const std::string arguments = function.required_text("arguments");
    message.tool_calls.push_back(
        {call.required_text("id"), function.required_text("name"), arguments.empty() ? "{}" : arguments});
  }
  return message;
}

std::vector<std::string> read_tool_names(Fields& body) {
  constexpr size_t kLongestName = 64;
  std::vector<std::string> names;
  for (Fields& tool : body.objects("tools")) {
    Fields function = function_of(tool);
    const std::string& name = names.emplace_back(function.required_text("name"));
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
    if (name.empty() || name.size() > kLongestName || !std::ranges::all_of(name, is_plain)) {
      function.must_be("name", fmt::format("1 to {} letters, digits, dots, dashes and underscores", kLongestName));
    }
    function.text("description");
    function.object("parameters");
    function.allow_only("strict", {false}, "arguments aren't held to their schema");
  }
  return names;
}

void read_tools(Fields& body, ChatRequest& request) {
  const std::vector<std::string> names = read_tool_names(body);
  const Json& choice = body.any("tool_choice");
  request.one_call = !body.flag("parallel_tool_calls").value_or(true);
  request.must_call = choice == "required" || choice.is_object();
  if (choice.is_object()) {
    Fields chosen = *body.object("tool_choice");
    Fields function = function_of(chosen);
    request.must_call_name = function.required_text("name");
    request.one_call = true;
    if (!std::ranges::contains(names, request.must_call_name)) function.must_be("name", "that of one of the tools");
  } else if (!choice.is_null() && choice != "auto" && choice != "none" && (choice != "required" || names.empty())) {
    body.must_be("tool_choice", "none or auto, or with tools also required or a function");
  }
  if (!names.empty() && choice != "none") request.tools = body.any("tools");
}

void refuse_what_is_lacking(Fields& body) {
  body.allow_only("response_format", {Json{{"type", "text"}}}, "replies aren't held to JSON or a schema");
  body.allow_only("modalities", {Json::array({"text"})}, "replies are text");
  body.allow_only("store", {false}, "the hub stores no replies");
  body.allow_only("service_tier", {"auto", "default"}, "there is one tier");
  for (const char* key : {"functions", "function_call"})
    body.allow_only(key, {}, "tools and tool_choice have replaced it");
  for (const char* key :
       {"audio", "prediction", "reasoning_effort", "verbosity", "web_search_options", "prompt_cache_retention"}) {
    body.allow_only(key, {}, "the hub has no such thing");
  }
  body.ignore({"metadata", "prompt_cache_key", "safety_identifier"});
}

}  // namespace

ChatRequest ChatRequest::read(const Json& json) {
  Fields body(json);
  ChatRequest request{.options = CompletionOptions::read(body)};
  if (const auto most = body.integer("max_completion_tokens", 1, INT32_MAX)) request.options.reply.max_tokens = *most;
  const auto alternatives = body.integer("top_logprobs", 0, kMostAlternatives);
  if (body.flag("logprobs").value_or(false)) {
    request.options.alternatives = alternatives.value_or(0);
  } else if (alternatives.value_or(0) > 0) {
    body.must_be("logprobs", "true, for top_logprobs");
  }
  for (Fields& message : body.objects("messages")) request.messages.push_back(read_message(message, request.pictures));
  if (request.messages.empty()) body.must_be("messages", "an array of one message or more");
  read_tools(body, request);
  if (std::optional<Fields> variables = body.object("chat_template_kwargs")) {
    request.variables = body.any("chat_template_kwargs");
    for (const char* own : {"messages", "tools", "documents", "add_generation_prompt", "bos_token", "eos_token"}) {
      if (request.variables.contains(own)) variables->must_be(own, "absent, as the hub sets it");
    }
  }
  refuse_what_is_lacking(body);
  body.finish();
  return request;
}

}  // namespace spate::hub::openai
