#include "spate/hub/openai/tool_calls.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "spate/tests/support/paths.hpp"

namespace spate::hub::openai {
namespace {

/// The reply's text, with each call as (name arguments). It must be the same however the reply is cut up.
std::string read_all(CallSyntax syntax, std::string_view reply) {
  const auto tools = http::Json::parse(R"([{"function": {"name": "g"}}, {"function": {"name": "f", "parameters": {
      "properties": {"s": {"type": "string"}, "n": {"type": "integer"}, "a/b": {"type": "boolean"}}}}}])");
  std::string whole;
  for (const size_t step : {reply.size(), size_t{1}, size_t{5}}) {
    CallReader reader(syntax, tools);
    std::string text;
    std::string calls;
    for (size_t at = 0; at < reply.size(); at += step) {
      const CallReader::Read read = reader.push(reply.substr(at, step), at + step >= reply.size());
      text += read.text;
      for (const ToolCall& call : read.calls) calls += fmt::format("({} {})", call.name, call.arguments);
    }
    if (whole.empty()) whole = text + calls;
    EXPECT_EQ(text + calls, whole) << "in pieces of " << step;
  }
  return whole;
}

TEST(ToolCalls, EachSyntaxIsRead) {
  using enum CallSyntax;
  EXPECT_EQ(
      read_all(Tagged, "a < b<tool_call>\n{\"name\": \"f\", \"arguments\": {\"s\": \"\\\"}\"}}\n</tool_call>\nOK"),
      R"(a < bOK(f {"s":"\"}"}))");
  EXPECT_EQ(
      read_all(Elements,
               "<tool_call>\n<function=f>\n<parameter=s>\n12\n\n</parameter>\n<parameter=n>\n12\n</parameter>\n"
               "<parameter=a/b>\nTrue\n</parameter>\n</function>\n</tool_call>\n<tool_call><function=g></function>"),
      R"((f {"s":"12\n","n":12,"a/b":true})(g {}))");
  EXPECT_EQ(read_all(Bare, R"({"name": "f", "parameters": {"n": 1}}; {"name": "g", "parameters": {}})"),
            R"((f {"n":1})(g {}))");
  EXPECT_EQ(read_all(List, R"([{"name": "f", "arguments": "{\"n\": 1}"}, {"name": "g"}])"), R"((f {"n":1})(g {}))");
}

TEST(ToolCalls, WhatIsNoCallStaysText) {
  using enum CallSyntax;
  for (const auto& [syntax, reply] : std::vector<std::pair<CallSyntax, std::string>>{
           {Tagged, "Write <tool_call> and then <tool_ca"},
           {Tagged, R"(<tool_call>{"name": "f", "arguments": {oops}}</tool_call>)"},
           {Tagged, R"(<tool_call>{"name": "f", "arguments": 3})"},
           {Elements, "<tool_call><function=f><parameter=n>1</function>"},
           {Elements, "<tool_call><function=f>"},
           {Bare, R"( {"name": "Ada", "born": 1815} is JSON)"},
           {Bare, R"(Say {"name": "f", "parameters": {}})"},
           {List, "[1] A note"},
           {List, "[]"}}) {
    EXPECT_EQ(read_all(syntax, reply), reply);
  }
}

TEST(ToolCalls, TheSyntaxIsTheOneInWhichTheTemplateWritesCalls) {
  const auto syntax_of = [](std::string_view tools, std::string_view call) {
    const test::ScratchFolder folder;
    folder.write("chat_template.jinja",
                 std::string(tools) + "{% for m in messages %}{% for c in m.tool_calls %}{% set f = c.function %}" +
                     std::string(call) + "{% endfor %}{% endfor %}");
    return call_syntax_of(ChatFormat::load(folder.path()));
  };
  constexpr std::string_view kTools = "{{ tools | tojson }}";
  EXPECT_EQ(syntax_of(kTools, "<tool_call>\n{{ f | tojson }}"), CallSyntax::Tagged);
  EXPECT_EQ(
      syntax_of(kTools,
                "<tool_call>\n<function={{ f.name }}>\n{% for k in f.arguments %}<parameter={{ k }}>{% endfor %}"),
      CallSyntax::Elements);
  EXPECT_EQ(syntax_of(kTools, R"({"name": "{{ f.name }}", "parameters": {{ f.arguments | tojson }}})"),
            CallSyntax::Bare);
  EXPECT_EQ(syntax_of(kTools, "[TOOL_CALLS] [{{ f | tojson }}]"), CallSyntax::List);
  EXPECT_EQ(syntax_of(kTools, "call {{ f.name }} with {{ f.arguments }}"), std::nullopt);
  EXPECT_EQ(syntax_of("", "<tool_call>{{ f | tojson }}"), std::nullopt);
}

}  // namespace
}  // namespace spate::hub::openai
