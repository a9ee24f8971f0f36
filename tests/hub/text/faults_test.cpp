#include <fmt/format.h>

#include "../formats/oracle.hpp"
#include "spate/hub/text/chat.hpp"
#include "spate/hub/text/jinja/template.hpp"

namespace spate::hub {
namespace {

using test::error_of;
using testing::AllOf;
using testing::HasSubstr;
using Case = std::pair<std::string, std::string>;

std::string repeat(std::string_view text, size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

/// Of two members with one name, the later counts.
Tokenizer tiny_tokenizer(std::string_view more_members, std::string_view more_of_model = "") {
  const test::ScratchFolder folder;
  folder.write("tokenizer.json", fmt::format(R"({{"decoder": {{"type": "ByteLevel"}}, "model": {{"type": "BPE",
      "vocab": {{"a": 0, "b": 1, "ab": 2, "Ã": 3, "©": 4}}, "merges": ["a b"] {}}} {}}})",
                                             more_of_model, more_members));
  return Tokenizer::load(folder.path());
}

TEST(Tokenizer, RefusesByName) {
  const Case stages[] = {
      {R"(, "normalizer": {"type": "Precompiled"})", "normalizer 'Precompiled'"},
      {R"(, "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Whitespace"}]})", "'Whitespace'"},
      {R"(, "pre_tokenizer": {"type": "Split", "pattern": {"Regex": "("}, "behavior": "Isolated"})", "expression '('"},
      {R"(, "decoder": {"type": "WordPiece"})", "decoder 'WordPiece'"},
      {R"(, "added_tokens": [{"id": 4000000000, "content": "x"}])", "id 4000000000"},
      {R"(, "added_tokens": 3)", "should be a list"},
      {R"(, "model": null)", "no 'model'"},
  };
  for (const auto& [members, cause] : stages) {
    EXPECT_THAT(error_of([&] { tiny_tokenizer(members); }), AllOf(HasSubstr("tokenizer.json"), HasSubstr(cause)));
  }
  const Case models[] = {
      {R"(, "type": "Unigram")", "model 'Unigram'"},
      {R"(, "dropout": 0.1)", "dropout 0.1"},
      {R"(, "end_of_word_suffix": "</w>")", "end_of_word_suffix"},
      {R"(, "merges": [["b", "a"]])", "needs 'ba'"},
      {R"(, "merges": ["ab"])", "not a pair"},
      {R"(, "merges": [[1, 2]])", "must be string"},
      {R"(, "vocab": {"a": 0, "b": 0})", "share the id 0"},
  };
  for (const auto& [members, cause] : models)
    EXPECT_THAT(error_of([&] { tiny_tokenizer("", members); }), HasSubstr(cause));
}

TEST(Tokenizer, RefusesTextThatIsNotUtf8) {
  const Tokenizer tokenizer = tiny_tokenizer("");
  for (const char* text : {"ab\xE9", "ab\xC0\x80", "ab\xED\xA0\x80", "ab\xF4\x90\x80\x80"}) {
    EXPECT_THAT(error_of([&] { tokenizer.encode(text); }), AllOf(HasSubstr("not UTF-8"), HasSubstr("offset 2")));
  }
}

TEST(Tokenizer, NeverMergesTypedTextIntoAControlToken) {
  const Tokenizer tokenizer = tiny_tokenizer(R"(, "added_tokens": [{"id": 2, "content": "ab", "special": true}])",
                                             R"(, "ignore_merges": true)");
  EXPECT_THAT(tokenizer.encode("ab"), testing::ElementsAre(2));
  EXPECT_THAT(tokenizer.encode(MarkedText("ab", true)), testing::ElementsAre(0, 1));
}

TEST(StreamDecoder, GivesACharacterOnceItIsWhole) {
  StreamDecoder decoder(tiny_tokenizer(""));
  EXPECT_EQ(decoder.push(2), "ab");
  EXPECT_EQ(decoder.push(3), "");
  EXPECT_EQ(decoder.push(4), "é");
  EXPECT_EQ(decoder.push(UINT32_MAX), "");
  EXPECT_EQ(decoder.push(3), "");
  EXPECT_EQ(decoder.finish(), "\uFFFD");
}

TEST(Jinja, LocatesFaultsAndBoundsItsWork) {
  const std::string grow = "{% set ns = namespace(v='x') %}{% for i in range(999) %}{% set ns.v = ";
  const Case cases[] = {
      {"a\né {{ user.name }}", "t:2:10: 'user' is undefined"},
      {"{{ 1 +\n }}", "t:2:2: expected an expression, found '}}'"},
      {"{{ 'a' + 1 }}", "t:1:8: '+' can't take a string and an integer"},
      {"{{ 1 | wordwrap }}", "t:1:8: the filter 'wordwrap' is not supported"},
      {"\n{% for x in [] %}", "t:2:4: this statement is not closed by 'endfor'"},
      {"{% include 'other' %}", "'include' is not supported"},
      {"{% break %}", "outside a loop"},
      {"{{ 'a }}", "string is not closed"},
      {"{# a", "comment is not closed"},
      {"\xFF", "not UTF-8"},
      {"{{ 2 ** 64 }}", "doesn't fit in 64 bits"},
      {"{{ " + repeat("(", 9999) + " }}", "nests more than"},
      {"{{ " + repeat("not ", 9999) + " }}", "nests more than"},
      {repeat("{% if 1 %}", 9999), "nests more than"},
      {"{{ 1" + repeat("+1", 9999) + " }}", "operations deep"},
      {"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recurses more than"},
      {"{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "more than 100000 steps"},
      {"{{ range(10 ** 9) }}", "more than 100000 items"},
      {"{{ 'x' * 10 ** 12 }}", "grows past"},
      {grow + "ns.v ~ ns.v %}{% endfor %}", "steps"},
      {grow + "[ns.v, ns.v] %}{% endfor %}", "grows past"},
      {grow + "[ns.v] %}{% endfor %}", "nests more than"},
  };
  for (const auto& [source, cause] : cases) {
    EXPECT_THAT(error_of([&] { jinja::Template("t", source).render({}, {.most_steps = 100'000}); }), HasSubstr(cause));
  }
}

TEST(Jinja, TakesOrRefusesEveryTruncation) {
  const std::string source = read_file(test::source_path("tests/hub/text/templates/reasoning.jinja"));
  for (size_t size = 0; size < source.size(); ++size) {
    EXPECT_THAT(error_of([&] { jinja::Template("t", source.substr(0, size)); }),
                testing::AnyOf("(no error)", testing::StartsWith("t:")));
  }
}

TEST(ChatFormat, FindsTheTemplateAndTheSpecialTokens) {
  const test::ScratchFolder folder;
  const auto render = [&] { return ChatFormat::load(folder.path()).render({{{"user", "hi"}}}); };
  EXPECT_THAT(error_of(render), HasSubstr("has no chat template"));
  folder.write("tokenizer_config.json", R"({"bos_token": {"content": "<s>"}, "pad_token": null, "chat_template": [
      {"name": "tool_use", "template": "no"}, {"name": "default", "template": "{{ bos_token ~ pad_token ~ eos_token }}"}]})");
  EXPECT_EQ(render(), "<s>");
  EXPECT_EQ(ChatFormat::load(folder.path()).eos_token(), std::nullopt);
  folder.write("special_tokens_map.json", R"({"eos_token": "</s>"})");
  EXPECT_EQ(render(), "<s></s>");
  folder.write("chat_template.jinja", "\uFEFF{{ messages[0].content }}\r\n!\r\n");
  EXPECT_EQ(render(), "hi\n!");

  const ChatFormat format = ChatFormat::load(folder.path());
  EXPECT_THAT(error_of([&] { format.render({}); }), HasSubstr("no messages"));
  EXPECT_THAT(error_of([&] { format.render({{{"user", "caf\xE9"}}}); }), HasSubstr("message 1 is not UTF-8"));
}

}  // namespace
}  // namespace spate::hub
