#include "spate/hub/openai/tool_calls.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/hub/formats/json.hpp"
#include "spate/hub/http/access.hpp"
#include "spate/hub/openai/reply.hpp"

namespace spate::hub::openai {
namespace {

using http::Json;
constexpr std::string_view kSpace = " \t\r\n";
constexpr size_t kNowhere = std::string_view::npos;

std::optional<Json> try_to_parse(std::string_view text) {
  try {
    return parse_ordered_json(text, "");
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Just after the bracket that closes the one with which the text starts.
size_t end_of_json(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (text[at] == '{' || text[at] == '[') {
      ++depth;
    } else if ((text[at] == '}' || text[at] == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return kNowhere;
}

/// What lies between the two markers. The text moves on to after them.
std::optional<std::string_view> take_between(std::string_view& text, std::string_view open, std::string_view close) {
  const size_t start = text.find(open);
  const size_t end = start == kNowhere ? kNowhere : text.find(close, start + open.size());
  if (end == kNowhere) return std::nullopt;
  return std::exchange(text, text.substr(end + close.size())).substr(start + open.size(), end - start - open.size());
}

/// Elements hold only text, so the tool's schema says what it stands for.
Json typed_argument(std::string_view text, const Json& function, const std::string& key) {
  if (text.starts_with('\n')) text.remove_prefix(1);
  if (text.ends_with('\n')) text.remove_suffix(1);
  const Json::json_pointer place = Json::json_pointer("/parameters/properties") / key / "type";
  const Json type = function.contains(place) ? function[place] : Json();
  if (type == "string" || (type.is_array() && std::ranges::contains(type, Json("string")) && text != "null"))
    return text;
  if (text == "True" || text == "False") return text == "True";
  return try_to_parse(text).value_or(text);
}

}  // namespace

std::optional<CallSyntax> call_syntax_of(const ChatFormat& format) {
  const std::vector<Message> probe{{.role = "user", .content = "Hello"},
                                   {.role = "assistant", .tool_calls = {{"abcdefghi", "probe", R"({"probe_key": 1})"}}},
                                   {.role = "tool", .content = "Done", .tool_call_id = "abcdefghi"}};
  std::string text;
  try {
    text = format.render(probe,
                         {.tools = R"([{"type": "function", "function": {"name": "probe", "description": "probe_text",
                                              "parameters": {"type": "object", "properties": {}}}}])"});
  } catch (const Error&) {
    return std::nullopt;
  }
  if (!text.contains("probe_text") || !text.contains("probe_key")) return std::nullopt;
  text.resize(text.find("probe_key"));
  std::erase_if(text, [](char c) { return kSpace.contains(c); });
  if (text.ends_with("<tool_call><function=probe><parameter=")) return CallSyntax::Elements;
  if (text.ends_with(R"(<tool_call>{"name":"probe","arguments":{")")) return CallSyntax::Tagged;
  if (text.ends_with(R"([TOOL_CALLS][{"name":"probe","arguments":{")")) return CallSyntax::List;
  if (text.ends_with(R"({"name":"probe","parameters":{")")) return CallSyntax::Bare;
  return std::nullopt;
}

std::string call_opening(CallSyntax syntax, const std::string& name) {
  const auto json = [&](std::string_view arguments) {
    return name.empty() ? R"({"name":)" : fmt::format(R"({{"name": "{}", "{}":)", name, arguments);
  };
  switch (syntax) {
    case CallSyntax::Tagged: return "<tool_call>\n" + json("arguments");
    case CallSyntax::Elements:
      return name.empty() ? "<tool_call>\n<function" : fmt::format("<tool_call>\n<function={}>\n", name);
    case CallSyntax::Bare: return json("parameters");
    case CallSyntax::List: return "[" + json("arguments");
  }
  return {};
}

const Json* CallReader::function_named(const Json& name) const {
  const auto found = std::ranges::find_if(tools_, [&](const Json& tool) { return tool["function"]["name"] == name; });
  return found == tools_.end() ? nullptr : &(*found)["function"];
}

std::vector<ToolCall> CallReader::calls_in_json(std::string_view text) const {
  const Json parsed = try_to_parse(text).value_or(Json());
  std::vector<ToolCall> calls;
  for (const Json& call : parsed.is_array() ? parsed : Json::array({parsed})) {
    if (!call.is_object() || function_named(call.value("name", Json())) == nullptr) return {};
    Json arguments = call.value("arguments", call.value("parameters", Json::object()));
    if (arguments.is_string()) arguments = try_to_parse(arguments.get<std::string>()).value_or(Json());
    if (!arguments.is_object()) return {};
    calls.push_back({.name = call["name"], .arguments = http::text_of(arguments)});
  }
  return calls;
}

std::vector<ToolCall> CallReader::calls_in_elements(std::string_view text) const {
  const std::string name(take_between(text, "<function=", ">").value_or(""));
  const Json* function = function_named(name);
  if (function == nullptr) return {};
  Json arguments = Json::object();
  while (const auto key = take_between(text, "<parameter=", ">")) {
    const auto value = take_between(text, "", "</parameter>");
    if (!value) return {};
    arguments[*key] = typed_argument(*value, *function, std::string(*key));
  }
  return {{.name = name, .arguments = http::text_of(arguments)}};
}

bool CallReader::skip_after_call(bool is_last) {
  held_.erase(0, held_.find_first_not_of(is_tagged() ? kSpace : " \t\r\n;,"));
  if (held_.starts_with(kCallEnd)) {
    held_.erase(0, kCallEnd.size());
    return true;
  }
  if (kCallEnd.starts_with(held_)) {
    if (is_last) held_.clear();
    return false;
  }
  place_ = Place::Start;
  return true;
}

bool CallReader::read_text(Read& read, bool is_last) {
  size_t call_at = kNowhere;
  size_t doubtful = 0;
  if (is_tagged()) {
    call_at = held_.find(kCallStart);
    doubtful = partial_marker(held_, kCallStart);
  } else if (place_ == Place::Start) {
    const size_t first = held_.find_first_not_of(kSpace);
    if (first == kNowhere) doubtful = held_.size();
    if (first != kNowhere) place_ = Place::Text;
    if (first != kNowhere && held_[first] == (syntax_ == CallSyntax::List ? '[' : '{')) call_at = first;
  }
  const size_t size = call_at != kNowhere ? call_at : held_.size() - (is_last ? 0 : doubtful);
  read.text.append(held_, 0, size);
  held_.erase(0, size);
  if (call_at != kNowhere) place_ = Place::Call;
  return call_at != kNowhere;
}

bool CallReader::read_call(Read& read, bool is_last) {
  constexpr std::string_view kFunctionEnd = "</function>";
  const size_t start = std::min(held_.find_first_not_of(kSpace, is_tagged() ? kCallStart.size() : 0), held_.size());
  const std::string_view body = std::string_view(held_).substr(start);
  const bool in_elements = syntax_ == CallSyntax::Elements;
  const bool may_be_call = body.empty() || (in_elements ? body[0] == '<' : body[0] == '{' || body[0] == '[');
  size_t size = !may_be_call ? 0 : in_elements ? body.find(kFunctionEnd) : end_of_json(body);
  if (size == kNowhere && !is_last) return false;
  if (in_elements && may_be_call && size != kNowhere) size += kFunctionEnd.size();

  std::vector<ToolCall> calls;
  if (size != kNowhere)
    calls = in_elements ? calls_in_elements(body.substr(0, size)) : calls_in_json(body.substr(0, size));
  const size_t taken = size == kNowhere ? held_.size() : start + size;
  if (calls.empty()) read.text.append(held_, 0, taken);
  held_.erase(0, taken);
  place_ = calls.empty() ? Place::Text : Place::AfterCall;
  for (ToolCall& call : calls) {
    // Mistral's templates take only ids of nine letters and digits.
    call.id = syntax_ == CallSyntax::List ? http::random_word(9) : "call_" + http::random_word(24);
    read.calls.push_back(std::move(call));
  }
  return true;
}

CallReader::Read CallReader::push(std::string_view text, bool is_last) {
  held_ += text;
  Read read;
  for (bool more = true; more;) {
    if (place_ == Place::Call) {
      more = read_call(read, is_last);
    } else {
      more = place_ == Place::AfterCall ? skip_after_call(is_last) : read_text(read, is_last);
    }
  }
  return read;
}

}  // namespace spate::hub::openai
