#include <gmock/gmock.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate {
namespace {

using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

constexpr const char* kNoOracle = "SPATE_ORACLE_PYTHON names no Python with transformers";

std::string oracle(std::string_view script, Words arguments) {
  arguments.insert(arguments.begin(),
                   {environment("SPATE_ORACLE_PYTHON").value(), test::source_path("tests/tools/spate-hub") / script});
  const test::Finished done = test::run_process(arguments);
  if (done.status != 0) fail("{} failed: {}", script, done.err);
  return done.out;
}

test::Finished chat(Words arguments) {
  arguments.insert(arguments.begin(), {test::program_path("spate-hub"), "chat"});
  return test::run_process(arguments);
}

class RealModel : public test::BackendTest {};

TEST_P(RealModel, GivesTheReplyOfTransformers) {
  if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << kNoOracle;
  if (backend() == Backend::Cpu) GTEST_SKIP() << "too much work for the checking interpreter";
  if (environment("HF_HUB_OFFLINE")) GTEST_SKIP() << "HF_HUB_OFFLINE forbids downloading the real model";
  const Words question{"HuggingFaceTB/SmolLM2-135M-Instruct", "What is the capital of France?"};
  const test::Finished done =
      chat({question[0], question[1], "--temperature", "0", "--backend", std::string(name_of(GetParam()))});
  ASSERT_EQ(done.status, 0) << done.err;
  static const std::string expected = oracle("reply.py", question);
  EXPECT_THAT(expected, HasSubstr("Paris"));
  EXPECT_EQ(done.out, expected);
}

SPATE_ON_EVERY_BACKEND(RealModel);

class TinyModel : public testing::Test {
 protected:
  void SetUp() override {
    if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << kNoOracle;
  }

  static std::filesystem::path model() {
    static const test::ScratchFolder folder;
    if (std::filesystem::is_empty(folder.path())) oracle("tiny_chat_model.py", {folder.path()});
    return folder.path();
  }

  static test::Finished ask(Words options, const std::string& prompt = "hello") {
    options.insert(options.end(), {"--", model(), prompt});
    return chat(options);
  }

  /// A package with a variant of the sampler's last step that always gives one token, by default "!", so the reply
  /// shows that it ran.
  std::string package(const std::string& status, const std::string& domain = "ml", const std::string& dtype = "f32",
                      int token = 0) const {
    const auto source = scratch.write(status + ".splash", fmt::format(R"({{
      sample_winner: {{
        domain: "{}"  variant: "shout"  dtype: "{}"  status: "{}"
        keys: shader.buffer(vec4u)  peaks: shader.buffer(u32)  rows: shader.uniform(u32)  count: shader.uniform(u32)
        settings: shader.buffer(u32)  masses: shader.buffer(f32)  counts: shader.buffer_rw(u32)
        winners: shader.buffer_rw(u32)  has_counts: shader.uniform(u32)  step: shader.uniform(u32)  grid: shader.grid(1)
        main: fn() {{ self.winners[0] = {} }}
      }}
    }})",
                                                                      domain, dtype, status, token));
    std::string made = scratch.path() / (status + domain + dtype + ".spate");
    const auto done =
        test::run_process({test::program_path("spate"), "compile", source, "-o", scratch.path(), "--package", made});
    EXPECT_EQ(done.status, 0) << done.err;
    return made;
  }

  test::ScratchFolder scratch;
};

TEST_F(TinyModel, ChoosesAnAddedVariantByItsStatus) {
  const std::string usual = ask({"--max-tokens", "4"}).out;
  ASSERT_EQ(usual.size(), 5U);
  ASSERT_NE(usual, "!!!!\n");
  const std::vector<std::pair<Words, bool>> cases{
      {{"--kernels", package("stable")}, true},
      {{"--kernels", package("experimental")}, false},
      {{"--kernels", package("experimental"), "--allow-experimental"}, true},
      {{"--kernels", package("deprecated"), "--allow-experimental"}, false},
  };
  for (auto [options, chosen] : cases) {
    SCOPED_TRACE(testing::PrintToString(options));
    options.insert(options.end(), {"--max-tokens", "4", "--verbose"});
    const test::Finished done = ask(options);
    EXPECT_EQ(done.out, chosen ? "!!!!\n" : usual);
    EXPECT_THAT(done.err, HasSubstr(chosen ? "ml/sample_winner/shout/f32" : "ml/sample_winner/generic/f32"));
    EXPECT_EQ(done.err.contains("no kernel of"), !chosen) << done.err;
  }
}

TEST_F(TinyModel, TracesItsLastToken) {
  const std::string trace = scratch.path() / "trace.json";
  const test::Finished done = ask({"--max-tokens", "2", "--seed", "1", "--trace", trace, "--verbose"});
  EXPECT_EQ(done.out, ask({"--max-tokens", "2", "--seed", "1"}).out);
  EXPECT_THAT(done.err, testing::ContainsRegex("[0-9]% +1 x ml/sample_winner/"));
  EXPECT_THAT(read_file(trace), HasSubstr(R"("ph":"X","name":"ml/sample_winner/)"));
}

TEST_F(TinyModel, SaysWhyAnAddedPackageWentUnused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {package("stable", "general"), "general/sample_winner/shout/f32: its domain is general, not ml"},
      {package("stable", "ml", "f16"), "ml/sample_winner/shout/f16: its dtype is f16, not f32"},
      {package("experimental"), "ml/sample_winner/shout/f32: it is experimental"},
  };
  for (const auto& [file, reason] : cases) {
    const test::Finished done = ask({"--max-tokens", "1", "--kernels", file}, "-1 is a prompt too");
    EXPECT_EQ(done.status, 0);
    EXPECT_THAT(done.err, HasSubstr(reason));
  }
}

TEST_F(TinyModel, RefusesADrawnTokenThatTheModelLacks) {
  const test::Finished done = ask({"--max-tokens", "1", "--kernels", package("stable", "ml", "f32", 94)});
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, HasSubstr("drew token 94, outside the vocabulary of 94"));
}

TEST_F(TinyModel, TakesItsOwnTemperatureWhichMayBeZero) {
  std::filesystem::copy(model(), scratch.path());
  for (const std::string temperature : {"0", "2"}) {
    scratch.write("generation_config.json", R"({"do_sample": true, "temperature": )" + temperature + "}");
    const test::Finished own = chat({scratch.path(), "hello", "--max-tokens", "8", "--seed", "7"});
    EXPECT_EQ(own.status, 0) << own.err;
    EXPECT_EQ(own.out, ask({"--max-tokens", "8", "--seed", "7", "--temperature", temperature}).out);
  }
}

TEST_F(TinyModel, EachFilterCanLeaveOnlyTheLikeliestToken) {
  const auto hot = [](const std::string& folder, Words options) {
    options.insert(options.end(), {folder, "hello", "--max-tokens", "12", "--seed", "7", "--temperature", "5"});
    return chat(options).out;
  };
  const std::string greedy = ask({"--max-tokens", "12", "--temperature", "0"}).out;
  const std::string unfiltered = hot(model(), {});
  ASSERT_NE(unfiltered, greedy);

  std::filesystem::copy(model(), scratch.path());
  const std::vector<std::array<std::string, 4>> filters{
      {"--top-k", "top_k", "1", "0"}, {"--top-p", "top_p", "0.001", "1"}, {"--min-p", "min_p", "1", "0"}};
  for (const auto& [option, key, strict, off] : filters) {
    SCOPED_TRACE(option);
    EXPECT_EQ(hot(model(), {option, strict}), greedy);
    scratch.write("generation_config.json", fmt::format(R"({{"do_sample": true, "{}": {}}})", key, strict));
    EXPECT_EQ(hot(scratch.path(), {}), greedy);
    EXPECT_EQ(hot(scratch.path(), {option, off}), unfiltered);
  }
  scratch.write("generation_config.json", R"({"do_sample": true, "top_p": 1.5})");
  EXPECT_THAT(chat({scratch.path(), "hello"}).err, HasSubstr("top_p is 1.5; it must be a number from 0 to 1"));
}

TEST_F(TinyModel, ASeedGivesTheSameReplyAgain) {
  const auto with_seed = [](const char* seed) {
    return ask({"--max-tokens", "20", "--temperature", "2", "--seed", seed}).out;
  };
  const std::string first = with_seed("7");
  EXPECT_EQ(with_seed("7"), first);
  EXPECT_NE(with_seed("8"), first);
}

TEST_F(TinyModel, SaysWhenTheContextEndsAReplyOrCannotHoldThePrompt) {
  const test::Finished full = ask({"--system", "abc"});
  EXPECT_EQ(full.status, 0);
  EXPECT_EQ(full.out.size(), 64 - std::string_view("<system>abc<user>hello<reply>").size() + 1);
  EXPECT_THAT(full.err, HasSubstr("context is full"));
  EXPECT_THAT(ask({"--max-tokens", "3"}).err, Not(HasSubstr("stops")));

  const test::Finished refused = ask({}, std::string(100, 'a'));
  EXPECT_EQ(refused.status, 1);
  EXPECT_EQ(refused.out, "");
  EXPECT_THAT(refused.err, HasSubstr("the prompt has 113 tokens, and the model's context holds 64"));
}

TEST_F(TinyModel, AGgufFileGivesTheReplyOfItsFolder) {
  const test::Finished done = chat({model() / "model.gguf", "hello", "--max-tokens", "12", "--temperature", "0"});
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_EQ(done.out, ask({"--max-tokens", "12", "--temperature", "0"}).out);
}

TEST_F(TinyModel, WithNoPromptItHoldsAConversation) {
  const auto converse = [&](const std::string& input) {
    return test::run_process({"/bin/sh", "-c", R"(exec "$0" chat "$1" --max-tokens 3 --temperature 0 -v < "$2")",
                              test::program_path("spate-hub"), model(), scratch.write("input", input)});
  };
  const test::Finished done = converse("hello\r\n\nab\\\ncd");
  EXPECT_EQ(done.status, 0) << done.err;
  // The template's marks are plain letters to this model, so one prompt can spell the whole conversation.
  const std::string first = ask({"--max-tokens", "3", "--temperature", "0"}).out;
  const std::string whole = "hello<assistant>" + first.substr(0, 3) + "<user>ab\ncd";
  EXPECT_EQ(done.out, first + ask({"--max-tokens", "3", "--temperature", "0"}, whole).out);
  EXPECT_THAT(done.err, HasSubstr("of which 12 were cached"));

  const test::Finished overlong = converse("hello\n" + std::string(60, 'a') + "\nnever\n");
  EXPECT_EQ(overlong.status, 1);
  EXPECT_EQ(overlong.out, first);
  EXPECT_THAT(overlong.err, HasSubstr("the model's context holds 64"));
  EXPECT_EQ(converse("").status, 0);
}

TEST_F(TinyModel, BenchGivesEachRateOrSaysThatItCannotFit) {
  Words command{test::program_path("spate-hub"), "bench", model()};
  EXPECT_THAT(test::run_process(command).err, HasSubstr("need 4224 tokens, and the model's context holds 64"));
  command.insert(command.end(), {"--tokens", "4", "--prompt", "20", "--depth", "30", "--streams", "2", "--runs", "1"});
  const test::Finished done = test::run_process(command);
  EXPECT_EQ(done.status, 0) << done.err;
  for (const std::string label : {"decode, 4 tokens", "decode after a 30-token prompt", "2 streams, in all"}) {
    EXPECT_THAT(done.out, testing::ContainsRegex(label + " +[0-9.]+ tokens/s +[0-9]+% of the bandwidth"));
  }
  EXPECT_THAT(done.out, testing::ContainsRegex("prefill, 20 tokens +[0-9.]+ tokens/s"));
}

TEST_F(TinyModel, TakesNoImages) {
  for (const auto& [option, value] : {std::pair("--image", "a.png"), {"--detail", "high"}}) {
    const test::Finished done = ask({option, value});
    EXPECT_EQ(done.status, 1);
    EXPECT_THAT(done.err, HasSubstr(fmt::format("takes no images, so {}", option)));
    EXPECT_EQ(done.out, "");
  }
}

TEST(Chat, TellsWrongUsageFromFaultyInput) {
  const test::ScratchFolder empty;
  const std::string model = empty.path();
  const std::vector<std::tuple<Words, int, std::string>> cases{
      {{}, 2, "MODEL"},
      {{model, "hi", "--precision", "bf16"}, 2, "--precision"},
      {{empty.write("sub/bad.gguf", "GGUF\3"), "hi"}, 1, "bad.gguf is truncated"},
      {{model, "hi", "--backend", "metal"}, 2, "metal"},
      {{model, "hi", "--temperature", "-1"}, 2, "--temperature"},
      {{model, "hi", "--temperature", "nan"}, 2, "--temperature"},
      {{model, "hi", "--top-k", "-1"}, 2, "--top-k"},
      {{model, "hi", "--top-p", "1.5"}, 2, "--top-p"},
      {{model, "hi", "--min-p", "nan"}, 2, "--min-p"},
      {{model, "hi", "--max-tokens", "0"}, 2, "--max-tokens"},
      {{model, "hi", "--detail", "medium"}, 2, "--detail"},
      {{model, "hi"}, 1, "config.json"},
      {{model, "hi", "--kernels", empty.write("bad.spate", "no package")}, 1, "bad.spate"},
  };
  for (const auto& [arguments, status, message] : cases) {
    const test::Finished done = chat(arguments);
    EXPECT_EQ(done.status, status) << done.err;
    EXPECT_THAT(done.err, HasSubstr(message));
    EXPECT_EQ(done.out, "");
  }
}

}  // namespace
}  // namespace spate
