// Small random models that see, beside `transformers` and its processors.

#include <cmath>
#include <cstring>

#include <gmock/gmock.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/engine/chat_text.hpp"
#include "spate/hub/formats/safetensors.hpp"
#include "spate/kernels/package.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::hub {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kNoOracle = "SPATE_ORACLE_PYTHON names no Python with transformers";
constexpr std::array kKinds{"idefics3", "qwen3_5"};
constexpr uint32_t kReplyTokens = 4;

const std::filesystem::path& folder() {
  static const test::ScratchFolder made;
  if (std::filesystem::is_empty(made.path())) {
    const test::Finished done = test::run_process({environment("SPATE_ORACLE_PYTHON").value(), "-B",
                                                   test::source_path("tests/hub/vision/oracle.py"), made.path()});
    if (done.status != 0) fail("{}", done.err);
  }
  return made.path();
}

template <typename T>
std::vector<T> expected(const std::string& name) {
  const Safetensors all = Safetensors::open_folder(folder() / "expected");
  std::vector<T> values(all.at(name).bytes.size() / sizeof(T));
  std::memcpy(values.data(), all.at(name).bytes.data(), all.at(name).bytes.size());
  return values;
}

const Registry& registry() {
  static const Registry* const made = [] {
    auto* filled = new Registry;
    filled->add(kernels::package());
    return filled;
  }();
  return *made;
}

struct Model {
  explicit Model(const std::string& name) : kind(name), checkpoint(folder() / name), text(checkpoint) {}

  PromptPicture picture(const std::string& name, Detail detail = Detail::High) const {
    const auto pixels = std::make_shared<const Picture>(read_picture(folder() / (name + ".png")));
    return PromptPicture::make(text.vision().value(), pixels, detail, name, name);
  }

  /// As in oracle.py, where the first picture is "wide".
  Prompt conversation(uint32_t turns, const std::string& first = "wide") const {
    std::vector<Message> messages{{.role = "user", .content = "What is this?", .pictures = {0}}};
    if (turns == 1) return text.prompt(messages, {picture(first)});
    messages.push_back({.role = "assistant", .content = "A flag."});
    messages.push_back({.role = "user", .content = "And  beside ", .pictures = {4, 12, 12}});
    return text.prompt(messages, {picture(first), picture("tall"), picture("dot"), picture("wide")});
  }

  std::string kind;
  Checkpoint checkpoint;
  ChatText text;
};

struct Answer {
  /// The relative L2 error of the logits of its last token, which rests on the others.
  double error_from(const std::string& name) const {
    const std::vector<float> all = expected<float>(name + "/logits");
    const std::span<const float> last = std::span(all).last(logits.size());
    double difference = 0;
    double size = 0;
    for (size_t i = 0; i < logits.size(); ++i) {
      difference += std::pow(double{logits[i]} - last[i], 2);
      size += std::pow(double{last[i]}, 2);
    }
    return std::sqrt(difference / size);
  }

  Outcome outcome;
  std::vector<float> logits;
};

Answer ask(Engine& engine, const Model& model, Prompt prompt) {
  Answer answer;
  Request request = model.text.request(std::move(prompt), {.max_tokens = kReplyTokens});
  request.on_end = [&](const Outcome& outcome) { answer.outcome = outcome; };
  engine.submit(std::move(request));
  engine.run();
  if (answer.outcome.failure.empty()) answer.logits = engine.decoder().logits();
  return answer;
}

class Seeing : public test::BackendTest {
 protected:
  void SetUp() override {
    if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << kNoOracle;
    BackendTest::SetUp();
  }

  /// [tile][down][across][channel]
  static std::vector<uint8_t> tiles_of(const PromptPicture& given, uint64_t band_bytes) {
    const kernels::Pixels sheet = seeing::make_sheet(device(), registry(), *given.pixels, given.tiling, band_bytes);
    const std::vector<uint32_t> words = device().download(sheet.words);
    const auto [width, height] = given.tiling.tile;
    std::vector<uint8_t> bytes;
    for (size_t tile = 0; tile < given.tiling.tiles(); ++tile) {
      const size_t corner =
          (tile / given.tiling.across() * height * sheet.stride) + (tile % given.tiling.across() * width);
      for (size_t i = 0; i < given.tiling.tile.area(); ++i) {
        const uint32_t word = words[corner + (i / width * sheet.stride) + (i % width)];
        for (const int shift : {0, 8, 16}) bytes.push_back(static_cast<uint8_t>(word >> shift));
      }
    }
    return bytes;
  }
};

TEST_P(Seeing, TilesAreTheProcessorsByteForByte) {
  for (const std::string kind : kKinds) {
    const Model model(kind);
    for (const std::string name : {"wide", "tall", "dot", "strip", "exact", "large"}) {
      if (backend() == Backend::Cpu && name == "large") continue;
      const std::string key = fmt::format("{}/{}/", kind, name);
      const auto high = expected<uint8_t>(key + "high");
      EXPECT_EQ(tiles_of(model.picture(name), seeing::kBandBytes), high) << key;
      if (backend() == Backend::Cpu && name != "tall") continue;
      EXPECT_EQ(tiles_of(model.picture(name), 3000), high) << key << " in bands";
      EXPECT_EQ(tiles_of(model.picture(name, Detail::Low), seeing::kBandBytes), expected<uint8_t>(key + "low")) << key;
    }
  }
}

TEST_P(Seeing, LogitsMatchWithSeveralPicturesOverSeveralTurns) {
  if (backend() == Backend::Cpu && !environment("SPATE_LONG_TESTS")) GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
  for (const std::string kind : kKinds) {
    const Model model(kind);
    const auto weights = LanguageModel::load(model.checkpoint, device());
    // Chunks this short end inside pictures.
    Engine engine(*weights, registry(), {.precision = Scalar::F32, .chunk = 32});
    const Answer first = ask(engine, model, model.conversation(1));
    EXPECT_LT(first.error_from(kind + "/1"), 1e-4) << kind;
    const Answer second = ask(engine, model, model.conversation(2));
    EXPECT_LT(second.error_from(kind + "/2"), 1e-4) << kind;
    EXPECT_GE(second.outcome.reused_tokens + 9, first.outcome.prompt_tokens) << kind;
    EXPECT_EQ(engine.pictures_encoded(), 3) << kind;
  }
}

TEST_P(Seeing, TheWayOfAGpuMatchesToo) {
  if ((backend() == Backend::WebGpu || backend() == Backend::Cpu) && !environment("SPATE_LONG_TESTS"))
    GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
  for (const std::string kind : kKinds) {
    const Model model(kind);
    const auto weights = LanguageModel::load(model.checkpoint, device());
    Registry own;
    own.add(kernels::package());
    Engine engine(*weights, own, {.precision = Scalar::F16, .chunk = 64}, {.plan_for = DeviceKind::Gpu});
    EXPECT_LT(ask(engine, model, model.conversation(1)).error_from(kind + "/1"), 1e-2) << kind;
    const std::vector<std::string> chosen = own.selected_ids();
    EXPECT_LT(ask(engine, model, model.conversation(2)).error_from(kind + "/2"), 1e-2) << kind;
    EXPECT_EQ(own.selected_ids(), chosen) << "a picture of a new size needs another kernel";
  }
}

SPATE_ON_EVERY_BACKEND(Seeing);

class Pictures : public testing::Test {
 protected:
  void SetUp() override {
    if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << kNoOracle;
  }

  static DecoderOptions options() { return {.precision = Scalar::F32, .chunk = 32}; }
};

TEST_F(Pictures, PromptsAndSizesAreTheProcessors) {
  for (const std::string kind : kKinds) {
    const Model model(kind);
    for (const uint32_t turns : {1, 2})
      EXPECT_EQ(model.conversation(turns).tokens, expected<Token>(fmt::format("{}/{}/tokens", kind, turns))) << kind;
    const auto sizes = expected<std::array<uint32_t, 5>>(kind + "/sizes");
    ASSERT_GT(sizes.size(), 100);
    for (const auto& row : sizes) {
      const seeing::Tiling tiling = model.text.vision().value()->tiling({row[0], row[1]}, Detail::High);
      EXPECT_EQ((std::array{row[0], row[1], tiling.tiles(), tiling.tile.height, tiling.tile.width}), row) << kind;
    }
  }
}

TEST_F(Pictures, ATypedPlaceholderStaysText) {
  for (const std::string kind : kKinds) {
    const Model model(kind);
    const Token token = model.text.vision().value()->token;
    const std::string typed = model.text.tokenizer().bytes_of(token);
    const auto prompt_with = [&](const std::string& text) {
      const std::vector<Message> messages{{.role = "user", .content = text + text, .pictures = {text.size()}}};
      return model.text.prompt(messages, {model.picture("tall")}).tokens;
    };
    EXPECT_EQ(std::ranges::count(prompt_with(typed), token), model.picture("tall").tokens());
    EXPECT_EQ(prompt_with(typed).size(), prompt_with("").size() + (2 * typed.size()));
  }
}

TEST_F(Pictures, ACachedPrefixEndsAtAnotherPictureOfTheSameSize) {
  for (const std::string kind : kKinds) {
    const Model model(kind);
    const auto weights = LanguageModel::load(model.checkpoint, Device::shared());
    Engine engine(*weights, registry(), options());
    const Prompt twin = model.conversation(1, "twin");
    ASSERT_EQ(twin.tokens, model.conversation(1).tokens);
    EXPECT_GT(ask(engine, model, twin).error_from(kind + "/1"), 1e-2) << "the picture doesn't matter to " << kind;
    const Answer other = ask(engine, model, model.conversation(1));
    EXPECT_LT(other.error_from(kind + "/1"), 1e-4) << kind;
    EXPECT_LE(other.outcome.reused_tokens,
              std::ranges::find(twin.tokens, model.text.vision().value()->token) - twin.tokens.begin());

    // Now the cache has lost the twin, and the device the tower. Its embeddings are still known.
    engine.drop_tower();
    ask(engine, model, twin);
    EXPECT_EQ(engine.pictures_encoded(), 2);
    EXPECT_FALSE(engine.has_idle_tower());
  }
}

TEST_F(Pictures, ForgottenOnesAreEncodedAgain) {
  const Model model("idefics3");
  const auto weights = LanguageModel::load(model.checkpoint, Device::shared());
  Engine engine(*weights, registry(), options(), {.known = std::make_shared<KnownPictures>(1)});
  ask(engine, model, model.conversation(1));
  ask(engine, model, model.conversation(1, "twin"));
  EXPECT_LT(ask(engine, model, model.conversation(2)).error_from("idefics3/2"), 1e-4);
  EXPECT_EQ(engine.pictures_encoded(), 5);
}

TEST_F(Pictures, AKnownOneNeedsNoPixelsWhateverIsForgottenMeanwhile) {
  const Model model("idefics3");
  const auto weights = LanguageModel::load(model.checkpoint, Device::shared());
  const auto known = std::make_shared<KnownPictures>(1);
  Engine engine(*weights, registry(), options(), {.known = known});
  Prompt prompt = model.conversation(1);
  EXPECT_EQ(known->find_encoded("wide"), nullptr);
  ask(engine, model, prompt);
  prompt.pictures[0].known = known->find_encoded("wide");
  prompt.pictures[0].pixels.reset();
  ASSERT_NE(prompt.pictures[0].known, nullptr);
  ask(engine, model, model.conversation(1, "twin"));
  known->clear();
  EXPECT_LT(ask(engine, model, prompt).error_from("idefics3/1"), 1e-4);
  EXPECT_EQ(engine.pictures_encoded(), 2);
}

TEST_F(Pictures, OneThatIsLeftHalfEncodedIsFinishedForTheNextRequest) {
  const Model model("idefics3");
  const auto weights = LanguageModel::load(model.checkpoint, Device::shared());
  const auto known = std::make_shared<KnownPictures>();
  Engine engine(*weights, registry(), options(), {.plan_for = DeviceKind::Cpu, .known = known});
  Request request = model.text.request(model.conversation(1), {});
  request.is_cancelled = [steps = 0]() mutable { return ++steps > 3; };
  engine.submit(std::move(request));
  engine.run();
  ASSERT_TRUE(engine.has_idle_tower());
  EXPECT_EQ(known->find_encoded("wide"), nullptr);
  engine.drop_tower();
  EXPECT_LT(ask(engine, model, model.conversation(1)).error_from("idefics3/1"), 1e-4);
}

TEST_F(Pictures, StreamsWithDifferentPicturesShareSteps) {
  const Model model("qwen3_5");
  const auto weights = LanguageModel::load(model.checkpoint, Device::shared());
  Engine engine(*weights, registry(), {.streams = 2, .precision = Scalar::F32, .chunk = 32});
  Request background = model.text.request(model.conversation(1), {.max_tokens = 1000});
  bool done = false;
  background.is_cancelled = [&] { return done; };
  engine.submit(std::move(background));
  Request request = model.text.request(model.conversation(2), {.max_tokens = kReplyTokens});
  Answer answer;
  request.on_end = [&](const Outcome&) {
    const std::vector<float> both = engine.decoder().logits();
    ASSERT_EQ(both.size(), 2 * weights->shape().vocabulary);
    answer.logits.assign(both.begin() + weights->shape().vocabulary, both.end());
    done = true;
  };
  engine.submit(std::move(request));
  engine.run();
  EXPECT_LT(answer.error_from("qwen3_5/2"), 1e-4);
}

TEST_F(Pictures, TheTowerTakesNoMoreThanItAsksForAndOnlyWithRoom) {
  for (const std::string kind : kKinds) {
    const Model model(kind);
    const auto weights = LanguageModel::load(model.checkpoint, Device::shared());
    const MemoryAccount account;
    Engine engine(*weights, registry(), options(), {.account = account});
    bool has_room = false;
    uint64_t asked = 0;
    engine.share_memory({.admit = [&](uint64_t bytes) {
      asked = bytes;
      return has_room;
    }});
    const Outcome refused = ask(engine, model, model.conversation(1)).outcome;
    EXPECT_EQ(refused.ending, Ending::NoMemory);
    EXPECT_THAT(refused.failure, HasSubstr("the vision tower needs"));
    EXPECT_EQ(account.held(), 0);

    has_room = true;
    EXPECT_LT(ask(engine, model, model.conversation(1)).error_from(kind + "/1"), 1e-4);
    EXPECT_THAT(account.held(), testing::AllOf(testing::Gt(0), testing::Le(asked)));
    engine.drop_tower();
    EXPECT_EQ(account.held(), 0);
  }
}

TEST_F(Pictures, WhatAModelCannotTakeIsNamed) {
  const Model model("qwen3_5");
  const auto blank = [&](uint32_t width, uint32_t height) {
    const auto picture = std::make_shared<Picture>(width, height, std::vector<uint8_t>(size_t{3} * width * height));
    return [=, &model] { PromptPicture::make(*model.text.vision(), picture, Detail::High, "", "a.png"); };
  };
  EXPECT_THAT(blank(201, 1), ThrowsMessage<Error>(HasSubstr("a.png: it is 201 x 1 pixels")));

  using Change = std::array<std::string, 4>;
  for (const auto& [file, from, to, cause] :
       {Change{"config.json", R"("depth": 2)", R"("depth": 1)", "more layers than the 1"},
        {"config.json", R"("intermediate_size": 52)", R"("intermediate_size": 56)", "linear_fc1.weight has the shape"},
        {"config.json", R"("image_token_id": 257)", R"("image_token_id": 7)", "image_token_id is 7"},
        {"processor_config.json", R"("resample": 3)", R"("resample": 0)", "resample is 0"},
        {"processor_config.json", R"("image_processor":)", R"("other":)", "preprocessor_config.json is missing"},
        {"chat_template.jinja", "<|image_pad|>", "", "chat template writes <|image_pad|> 0 times"}}) {
    const test::ScratchFolder changed;
    std::filesystem::copy(folder() / "qwen3_5", changed.path());
    std::string content = read_file(changed.path() / file);
    changed.write(file, content.replace(content.find(from), from.size(), to));
    const ChatText text{Checkpoint(changed.path())};
    const auto show_one = [&] {
      if (!text.vision()) fail("{}", text.vision().error());
      text.prompt(std::vector<Message>{{.role = "user", .pictures = {0}}}, {model.picture("dot")});
    };
    EXPECT_THAT(show_one, ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace spate::hub
