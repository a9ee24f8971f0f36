// The engine against one token after another through the decoder, which language_model_test.cpp checks.

#include "spate/hub/engine/engine.hpp"

#include <gmock/gmock.h>

#include "models.hpp"
#include "spate/hub/engine/memory_need.hpp"

namespace spate::hub {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Tokens = std::vector<Token>;

Tokens prompt_of(uint32_t length, uint32_t seed) {
  Tokens tokens(length);
  for (uint32_t i = 0; i < length; ++i) tokens[i] = ((i * i * 7) + (i * seed) + seed) % 97;
  return tokens;
}

struct Answer {
  Tokens tokens;
  std::optional<Outcome> outcome;
};

class Serving : public test::ModelTest {
 protected:
  void SetUp() override {
    ModelTest::SetUp();
    if (backend() == Backend::Cpu) GTEST_SKIP() << "too much work for the checking interpreter";
  }

  static constexpr kernels::Sampling kWarm{.temperature = 1, .seed = 5};

  static Engine engine_for(const LanguageModel& model, uint32_t streams, std::optional<uint32_t> context = {}) {
    return {model, registry(), {.streams = streams, .precision = Scalar::F32, .chunk = 32, .context = context}};
  }

  static Tokens alone(const LanguageModel& model, const Tokens& prompt, uint32_t count,
                      kernels::Sampling sampling = {}) {
    Decoder decoder(model, registry(), {.streams = 3, .precision = Scalar::F32});
    const Place place{.pages = {0, 1, 2}};
    decoder.resize_cache(3);
    decoder.prefill(place, 0, std::span(prompt).first(prompt.size() - 1));
    Tokens all = prompt;
    while (all.size() < prompt.size() + count) {
      decoder.begin(std::array{Stream{place,
                                      static_cast<uint32_t>(all.size() - 1),
                                      all.back(),
                                      {sampling, std::span(all).subspan(prompt.size())}}});
      decoder.queue_step();
      all.push_back(decoder.take_step()[0]);
    }
    return {all.end() - count, all.end()};
  }

  Answer& ask(Engine& engine, Request request, size_t cancel_after = SIZE_MAX) {
    Answer& answer = answers_.emplace_back();
    request.on_token = [&answer, cancel_after](const Drawn& drawn) {
      answer.tokens.push_back(drawn.token);
      return answer.tokens.size() < cancel_after;
    };
    request.on_end = [&answer](const Outcome& outcome) { answer.outcome = outcome; };
    engine.submit(std::move(request));
    return answer;
  }

  Outcome served(Engine& engine, const LanguageModel& model, const Tokens& prompt, Tokens* reply = nullptr) {
    const Answer& answer = ask(engine, {.prompt = prompt, .max_tokens = 4});
    engine.run();
    EXPECT_EQ(answer.tokens, alone(model, prompt, 4));
    if (reply != nullptr) *reply = answer.tokens;
    return answer.outcome.value_or(Outcome{});
  }

 private:
  std::deque<Answer> answers_;
};

TEST_P(Serving, RequestsThatComeAndGoGetTheirOwnReplies) {
  for (const char* name : {"long_f32", "qwen3_5"}) {
    SCOPED_TRACE(name);
    const auto model = load(name);
    // Three slots and four pages, so that some must wait for each.
    Engine engine = engine_for(*model, 3, 512);
    const std::array<std::pair<uint32_t, uint32_t>, 6> sizes{{{5, 30}, {120, 20}, {1, 3}, {200, 9}, {33, 1}, {70, 12}}};
    std::vector<const Answer*> answers;
    for (const auto& [length, count] : sizes) {
      answers.push_back(&ask(engine, {.prompt = prompt_of(length, length), .max_tokens = count, .sampling = kWarm}));
      engine.advance();
      engine.advance();
    }
    engine.run();
    for (size_t i = 0; const auto& [length, count] : sizes) {
      EXPECT_EQ(answers[i++]->tokens, alone(*model, prompt_of(length, length), count, kWarm)) << length;
    }
    EXPECT_LE(engine.decoder().cache().pages(), 4U);
  }
}

TEST_P(Serving, ARunningReplyGoesOnWhileALongPromptComesIn) {
  const auto model = load("long_f32");
  Engine engine = engine_for(*model, 2);
  const Answer& running = ask(engine, {.prompt = prompt_of(3, 1), .max_tokens = 40});
  engine.advance();
  EXPECT_EQ(engine.decoder().queued_steps(), 1U);
  const Answer& late = ask(engine, {.prompt = prompt_of(300, 2), .max_tokens = 1});
  while (late.tokens.empty()) engine.advance();
  EXPECT_GE(running.tokens.size(), 300U / 32);
  engine.run();
  EXPECT_EQ(running.tokens, alone(*model, prompt_of(3, 1), 40));
}

TEST_P(Serving, EachEndingIsToldAndLeavesTheOthersRunning) {
  const auto model = load("long_f32");
  const Tokens prompt = prompt_of(120, 3);
  const Tokens whole = alone(*model, prompt, 8, kWarm);
  const auto stop_at = std::ranges::find(whole, whole[3]) - whole.begin();
  Engine small = engine_for(*model, 1, 128);
  Engine engine = engine_for(*model, 3);
  const std::array answers{
      &ask(engine, {.prompt = prompt, .max_tokens = 8, .sampling = kWarm, .stop_tokens = {whole[3]}}),
      &ask(engine, {.prompt = prompt, .max_tokens = 8, .sampling = kWarm}, 2),
      &ask(engine, {.prompt = prompt, .max_tokens = 8, .sampling = kWarm}),
      &ask(small, {.prompt = prompt, .max_tokens = 50, .sampling = kWarm})};
  engine.run();
  small.run();
  const std::array<std::pair<Ending, ptrdiff_t>, 4> expected{
      {{Ending::Finished, stop_at}, {Ending::Cancelled, 2}, {Ending::TokenLimit, 8}, {Ending::ContextFull, 8}}};
  for (size_t i = 0; const auto& [ending, count] : expected) {
    const Answer& answer = *answers.at(i++);
    EXPECT_EQ(answer.outcome.value_or(Outcome{.ending = Ending::Failed}).ending, ending);
    EXPECT_EQ(answer.tokens, Tokens(whole.begin(), whole.begin() + count));
  }
}

TEST_P(Serving, AConversationsPrefixIsReused) {
  for (const bool recurrent : {false, true}) {
    const auto model = load(recurrent ? "qwen3_5" : "long_f32");
    Engine engine = engine_for(*model, 2);
    Tokens talk = prompt_of(140, 1);
    Tokens reply;
    EXPECT_EQ(served(engine, *model, talk, &reply).reused_tokens, 0U);
    // Another conversation takes the other slot, though it opens alike.
    Tokens other = prompt_of(20, 2);
    other[0] = talk[0];
    EXPECT_EQ(served(engine, *model, other).reused_tokens, 0U);
    talk.append_range(reply);
    talk.append_range(prompt_of(9, 3));
    EXPECT_EQ(served(engine, *model, talk).reused_tokens, 143U);
    // As when a template drops the opening of a thought.
    talk[151] ^= 1;
    talk.append_range(prompt_of(12, 4));
    EXPECT_EQ(served(engine, *model, talk).reused_tokens, recurrent ? 145U : 151U);
    talk[130] ^= 1;
    EXPECT_EQ(served(engine, *model, talk).reused_tokens, recurrent ? 0U : 130U);
  }
}

TEST_P(Serving, TheCacheShrinksUnderARunningReplyAndGrowsAgain) {
  // Its pages are large enough for Vulkan to free one by itself.
  const auto model = load("wide_f16");
  Engine engine = engine_for(*model, 2);
  const Cache& cache = engine.decoder().cache();
  served(engine, *model, prompt_of(300, 2));
  // It gets the last page, which must then move.
  const Answer& running = ask(engine, {.prompt = prompt_of(10, 1), .max_tokens = 60});
  while (running.tokens.size() < 5) engine.advance();
  ASSERT_EQ(cache.pages(), 4U);
  engine.shrink(2);
  EXPECT_EQ(cache.pages(), 2U);
  engine.advance();
  EXPECT_EQ(served(engine, *model, prompt_of(140, 2)).reused_tokens, 128U);
  EXPECT_EQ(running.tokens, alone(*model, prompt_of(10, 1), 60));

  const Answer& last = ask(engine, {.prompt = prompt_of(7, 3), .max_tokens = 9});
  engine.advance();
  engine.shrink(0);
  EXPECT_EQ(cache.pages(), 1U);
  engine.run();
  EXPECT_EQ(last.tokens, alone(*model, prompt_of(7, 3), 9));
  engine.shrink(0);
  EXPECT_EQ(cache.page_memory().held(), 0U);
  served(engine, *model, prompt_of(5, 2));
}

TEST_P(Serving, WithNoRoomToGrowARequestWaitsOrEndsWithTheLengths) {
  const auto model = load("long_f32");
  Engine engine(*model, registry(), {.streams = 2, .precision = Scalar::F32});
  engine.share_memory({.room = [] { return 0; }});
  engine.decoder().resize_cache(1);
  const uint64_t held = engine.decoder().cache().page_memory().held();
  const std::array answers{&ask(engine, {.prompt = prompt_of(20, 1), .max_tokens = 5}),
                           &ask(engine, {.prompt = prompt_of(125, 2), .max_tokens = 50}),
                           &ask(engine, {.prompt = prompt_of(129, 3), .max_tokens = 1}),
                           &ask(engine, {.prompt = prompt_of(9, 4), .max_tokens = 2})};
  engine.run();
  EXPECT_EQ(answers[0]->tokens, alone(*model, prompt_of(20, 1), 5));
  EXPECT_EQ(answers[1]->tokens, alone(*model, prompt_of(125, 2), 4));
  EXPECT_THAT(answers[1]->outcome->failure,
              HasSubstr("stops after 4 tokens: for lack of memory the context holds 128"));
  EXPECT_THAT(answers[2]->outcome->failure, HasSubstr("has 129 tokens, and for lack of memory the context holds 128"));
  EXPECT_EQ(answers[3]->outcome->ending, Ending::TokenLimit);
  EXPECT_EQ(engine.decoder().cache().page_memory().held(), held);
}

TEST_P(Serving, RepliesThatOutgrowTheCacheTogetherTakeTurns) {
  for (const char* name : {"long_f32", "qwen3_5"}) {
    const auto model = load(name);
    Engine engine = engine_for(*model, 3, 384);
    std::vector<const Answer*> answers;
    for (const uint32_t length : {100, 90, 60}) {
      answers.push_back(&ask(engine, {.prompt = prompt_of(length, length), .max_tokens = 60, .sampling = kWarm}));
    }
    while (answers[2]->tokens.empty()) engine.advance();
    EXPECT_FALSE(answers[0]->outcome);
    engine.run();
    for (size_t i = 0; const uint32_t length : {100, 90, 60}) {
      EXPECT_EQ(answers[i++]->tokens, alone(*model, prompt_of(length, length), 60, kWarm)) << name << length;
    }
  }
}

TEST_P(Serving, ARequestIsCancelledWhileItWaitsOrItsPromptGoesIn) {
  const auto model = load("long_f32");
  Engine engine = engine_for(*model, 1);
  bool gone = false;
  const auto is_gone = [&] { return gone; };
  const Answer& prefilling = ask(engine, {.prompt = prompt_of(300, 1), .is_cancelled = is_gone});
  const Answer& waiting = ask(engine, {.prompt = prompt_of(5, 2), .is_cancelled = is_gone});
  engine.advance();
  gone = true;
  EXPECT_FALSE(engine.advance());
  EXPECT_EQ(prefilling.outcome->ending, Ending::Cancelled);
  EXPECT_EQ(waiting.outcome->ending, Ending::Cancelled);
  EXPECT_EQ(served(engine, *model, prompt_of(40, 1)).reused_tokens, 32U);
}

TEST_P(Serving, PenaltiesFollowARequestFromRowToRow) {
  const auto model = load("long_f32");
  const kernels::Sampling sparing{.presence_penalty = 1000};
  Engine engine = engine_for(*model, 2);
  const Answer& plain = ask(engine, {.prompt = prompt_of(4, 1), .max_tokens = 30});
  const Answer& spared = ask(engine, {.prompt = prompt_of(4, 1), .max_tokens = 90, .sampling = sparing});
  engine.run();
  EXPECT_EQ(plain.tokens, alone(*model, prompt_of(4, 1), 30));
  EXPECT_EQ(std::set(spared.tokens.begin(), spared.tokens.end()).size(), 90U);
  const Tokens unspared = alone(*model, prompt_of(4, 1), 90);
  EXPECT_LT(std::set(unspared.begin(), unspared.end()).size(), 90U);
}

TEST_P(Serving, TheNeedIsKnownBeforehandAndIsNeverExceeded) {
  for (const char* name : {"long_f32", "qwen3_5"}) {
    const DecoderOptions options{.streams = 4};
    const ModelShape shape = LanguageModel::measure(Checkpoint(test::model_folder(name)));
    const uint64_t before = device().memory().used;
    const auto model = load(name);
    Engine engine(*model, registry(), options);
    engine.grow(4);
    for (uint32_t i = 0; i < 4; ++i) {
      ask(engine,
          {.prompt = prompt_of(100, i), .max_tokens = 9, .sampling = {.presence_penalty = 1}, .wants_odds = true});
    }
    engine.run();
    // These models are so small that the margin would hide anything.
    const uint64_t used = device().memory().used - before;
    const uint64_t need = memory_need(shape, device().info(), options, 512) - kNeedMargin;
    EXPECT_LE(used, need) << name;
    EXPECT_GE(used, need / 3) << name;
  }
}

TEST_P(Serving, ARequestThatCanNeverBeServedIsRefusedAtOnce) {
  const auto model = load("long_f32");
  Engine engine = engine_for(*model, 1, 100);
  const std::vector<std::pair<Request, std::string>> cases{
      {{}, "the prompt is empty"},
      {{.prompt = prompt_of(100, 1)}, "the prompt has 100 tokens, and the model's context holds 100"},
      {{.prompt = {1, 301}}, "token 301 is outside the model's vocabulary of 301"},
      {{.prompt = {1}, .max_tokens = 0}, "one token at least"},
      {{.prompt = {1}, .sampling = {.top_p = 2}}, "top_p"}};
  for (const auto& [request, message] : cases) {
    EXPECT_THAT([&] { engine.submit(request); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
  EXPECT_FALSE(engine.advance());
}

SPATE_ON_EVERY_BACKEND(Serving);

TEST(SequenceTable, AnIdleSequenceLosesItsPagesOnlyWhenNoneIsFree) {
  Sequences sequences(3, false);
  const auto hold = [&](const Tokens& prompt) {
    Sequence& sequence = *sequences.take(prompt, 4);
    const std::vector<uint32_t> pages = sequence.place.pages;
    sequence.cached = static_cast<uint32_t>(prompt.size());
    sequences.give_back(sequence);
    return pages;
  };
  EXPECT_THAT(hold(Tokens(200, 1)), ElementsAre(0, 1));
  EXPECT_THAT(hold(Tokens(100, 2)), ElementsAre(2));
  EXPECT_THAT(hold(Tokens(200, 3)), ElementsAre(3, 1));
  EXPECT_EQ(sequences.take(Tokens(384, 2), 4)->cached, 100U);
  EXPECT_EQ(sequences.take(Tokens(200, 3), 4), nullptr);
}

}  // namespace
}  // namespace spate::hub
