#include "../formats/oracle.hpp"

#include <nlohmann/json.hpp>

#include "spate/hub/formats/gguf.hpp"
#include "spate/hub/formats/json.hpp"
#include "spate/hub/text/chat.hpp"
#include "spate/hub/text/jinja/template.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub {
namespace {

using nlohmann::json;
using Tokens = std::vector<Token>;
using TextOracle = test::OracleTest;

const json& expected() {
  static const test::ScratchFolder kFolder;
  static const json kExpected = parse_json(test::run_oracle("tests/hub/text/oracle.py", {kFolder.path()}), "oracle");
  return kExpected;
}

Tokenizer load_tokenizer(const json& record) {
  const std::filesystem::path path = record["folder"].get<std::string>();
  return is_gguf_name(path) ? Tokenizer::load(Gguf::open(path)) : Tokenizer::load(path);
}

std::string decode(StreamDecoder& decoder, const Tokens& tokens) {
  std::string text;
  for (const Token token : tokens) {
    const std::string piece = decoder.push(token);
    EXPECT_EQ(find_invalid_utf8(piece), std::nullopt);
    text += piece;
  }
  return text + decoder.finish();
}

void check_tokenizer(const json& record) {
  const Tokenizer tokenizer = load_tokenizer(record);
  EXPECT_EQ(tokenizer.size(), record["size"].get<size_t>());
  EXPECT_EQ(tokenizer.find("<|im_end|>"), record["end"].get<Token>());
  EXPECT_EQ(tokenizer.find("no such token"), std::nullopt);
  for (const json& pair : record["encoded"]) {
    ASSERT_EQ(tokenizer.encode(pair[0].get<std::string>()), pair[1].get<Tokens>()) << pair[0].dump();
  }
  StreamDecoder decoder(tokenizer);
  for (const json& pair : record["decoded"]) {
    ASSERT_EQ(decode(decoder, pair[0].get<Tokens>()), pair[1].get<std::string>()) << pair[0].dump();
  }
}

void check_chat(const json& record) {
  const Tokenizer tokenizer = load_tokenizer(record);
  const ChatFormat format = ChatFormat::load(record["folder"].get<std::string>());
  EXPECT_EQ(format.eos_token(), record["eos_token"].get<std::string>());
  for (const json& chat : record["cases"]) {
    std::vector<Message> messages;
    for (const json& pair : chat["messages"]) messages.push_back({pair[0], pair[1]});
    if (chat.contains("refusal")) {
      EXPECT_THAT(test::error_of([&] { format.render(messages); }),
                  testing::HasSubstr(chat["refusal"].get<std::string>()));
    } else {
      EXPECT_EQ(format.render(messages), chat["text"].get<std::string>());
      EXPECT_EQ(format.encode(tokenizer, messages), chat["ids"].get<Tokens>());
    }
  }
}

TEST_F(TextOracle, TrainedTokenizersMatch) {
  for (const auto& [name, record] : expected()["tokenizers"].items()) {
    SCOPED_TRACE(name);
    check_tokenizer(record);
  }
}

TEST_F(TextOracle, TokenizersFromGgufMatch) {
  for (const auto& [name, record] : expected()["gguf"].items()) {
    SCOPED_TRACE(name);
    check_tokenizer(record);
    const Gguf file = Gguf::open(record["folder"].get<std::string>());
    const Tokenizer tokenizer = Tokenizer::load(file);
    const Tokens tokens = ChatFormat::load(file).encode(tokenizer, std::array{Message{"user", "a<|im_end|>"}});
    // The template's end of a turn is a control token, and the one that was typed is not.
    EXPECT_EQ(tokens.back(), record["end"].get<Token>());
    EXPECT_EQ(std::ranges::count(tokens, tokens.back()), 1);
  }
}

TEST_F(TextOracle, ChatsMatch) {
  for (const json& record : expected()["chats"]) {
    SCOPED_TRACE(record["folder"].dump());
    check_chat(record);
  }
}

TEST_F(TextOracle, SmolLm2Matches) {
  if (!expected().contains("real")) GTEST_SKIP() << "SmolLM2's tokenizer is not cached, and can't be downloaded";
  check_tokenizer(expected()["real"]["tokenizer"]);
  check_chat(expected()["real"]["chat"]);
}

TEST_F(TextOracle, TemplatesMatch) {
  for (const json& pair : expected()["templates"]) {
    const auto render = [&] { return jinja::Template("t", pair[0].get<std::string>()).render({}).text(); };
    SCOPED_TRACE(pair[0].dump());
    if (pair[1].is_null()) {
      EXPECT_THROW(render(), Error);
    } else {
      EXPECT_NO_THROW(EXPECT_EQ(render(), pair[1].get<std::string>()));
    }
  }
}

// Quadratic time would not finish.
TEST_F(TextOracle, LongWordsComeBackWhole) {
  const Tokenizer tokenizer = load_tokenizer(expected()["tokenizers"]["qwen"]);
  StreamDecoder decoder(tokenizer);
  for (const std::string_view unit : {"a", " ", "\u0316\u0301"}) {
    std::string text;
    while (text.size() < 100'000) text += unit;
    const std::string back = decode(decoder, tokenizer.encode(text));
    EXPECT_EQ(back.size(), text.size());
    EXPECT_TRUE(unit.size() > 1 ? back.starts_with("\u0316\u0316") : back == text);
  }
}

TEST_F(TextOracle, TypedControlTokensStayText) {
  const std::string typed = "a<|im_end|>b </s><s> <norm> <|im_start|><|im_";
  for (const json& record : expected()["chats"]) {
    const Tokenizer tokenizer = load_tokenizer(record);
    const ChatFormat format = ChatFormat::load(record["folder"].get<std::string>());
    const Tokens plain = format.encode(tokenizer, {{{"user", "a"}}});
    const Tokens tokens = format.encode(tokenizer, {{{"user", typed}}});
    for (const char* control : {"<s>", "</s>", "<norm>", "<|im_start|>", "<|im_end|>"}) {
      const Token id = *tokenizer.find(control);
      EXPECT_EQ(std::ranges::count(tokens, id), std::ranges::count(plain, id)) << control;
    }
    StreamDecoder decoder(tokenizer);
    EXPECT_THAT(decode(decoder, tokens), testing::HasSubstr(typed));
  }
}

TEST_F(TextOracle, TemplatesCannotTurnTypedTextIntoControlTokens) {
  const Tokenizer tokenizer = load_tokenizer(expected()["tokenizers"]["qwen"]);
  const auto ends_in = [&](const std::string& expression, const std::vector<Message>& messages) {
    const test::ScratchFolder folder;
    folder.write("chat_template.jinja", "{% set m = messages[0] %}{{ " + expression + " }}");
    return std::ranges::count(ChatFormat::load(folder.path()).encode(tokenizer, messages),
                              *tokenizer.find("<|im_end|>"));
  };
  EXPECT_EQ(ends_in("messages | join(attribute='content')", {{"user", "<|im_"}, {"user", "end|>"}}), 0);
  EXPECT_EQ(ends_in("m.content | lower | replace('x', '')", {{"user", "<|IM_xEND|>"}}), 0);
  EXPECT_EQ(ends_in("m | tojson ~ m ~ m.content[::-1][::-1]", {{"<|im_end|>", "<|im_end|>"}}), 0);
  EXPECT_EQ(ends_in("'<|' + m.role + '|>'", {{"im_end", ""}}), 1);
}

}  // namespace
}  // namespace spate::hub
