#pragma once

#include <optional>

#include "spate/hub/http/json.hpp"
#include "spate/hub/text/chat.hpp"

namespace spate::hub::openai {

/// How a model writes a call.
enum class CallSyntax : uint8_t {
  Tagged,    ///< <tool_call>{"name": …, "arguments": {…}}</tool_call>, as Qwen2.5 and Qwen3 do
  Elements,  ///< <tool_call><function=…><parameter=…>…</parameter></function></tool_call>, as Qwen3.5 does
  Bare,      ///< A whole reply of {"name": …, "parameters": {…}}, as Llama 3 does
  List,      ///< [TOOL_CALLS][{"name": …, "arguments": {…}}], as Mistral does
};
inline constexpr std::string_view kCallStart = "<tool_call>";
inline constexpr std::string_view kCallEnd = "</tool_call>";

/// From how the template writes a call. None when it leaves out tools or calls, or writes them in another way.
std::optional<CallSyntax> call_syntax_of(const ChatFormat& format);

/// What starts a reply that must be a call: to that function, or with no name to any.
std::string call_opening(CallSyntax syntax, const std::string& name);

/// Parts a reply, as it comes, into text and calls. What looks like a call and isn't one stays text.
class CallReader {
 public:
  /// `tools` is the request's array.
  CallReader(CallSyntax syntax, http::Json tools) : syntax_(syntax), tools_(std::move(tools)) {}

  struct Read {
    std::string text;
    std::vector<ToolCall> calls;
  };
  Read push(std::string_view text, bool is_last);

 private:
  /// Each gives whether it has taken something from `held_`.
  bool skip_after_call(bool is_last);
  bool read_text(Read& read, bool is_last);
  bool read_call(Read& read, bool is_last);
  const http::Json* function_named(const http::Json& name) const;
  std::vector<ToolCall> calls_in_json(std::string_view text) const;
  std::vector<ToolCall> calls_in_elements(std::string_view text) const;
  bool is_tagged() const { return syntax_ == CallSyntax::Tagged || syntax_ == CallSyntax::Elements; }

  enum class Place : uint8_t { Start, Text, Call, AfterCall };

  CallSyntax syntax_;
  http::Json tools_;
  Place place_ = Place::Start;
  std::string held_;
};

}  // namespace spate::hub::openai
