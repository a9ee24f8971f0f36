#include <gmock/gmock.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/models/decoder.hpp"
#include "spate/kernels/package.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"
#include "spate/tools/bench/reference/logits.hpp"

namespace spate::hub {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::array kModels{"odd_f16", "long_f32", "llama3_bf16", "wide_f16"};

/// Random-weight models that `transformers` saved, with its logits.
fs::path model_folder(std::string_view name) {
  static const test::ScratchFolder folder;
  if (!fs::exists(folder.path() / name)) {
    std::vector<std::string> command{environment("SPATE_ORACLE_PYTHON").value(),
                                     test::source_path("tools/bench/random_llama.py"), folder.path()};
    command.insert(command.end(), kModels.begin(), kModels.end());
    if (const test::Finished made = test::run_process(command); made.status != 0) fail("{}", made.err);
  }
  return folder.path() / name;
}

class Llama : public test::BackendTest {
 protected:
  void SetUp() override {
    if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with transformers";
    BackendTest::SetUp();
    registry.add(kernels::package());
  }

  double error_of(const fs::path& folder) {
    return bench::logit_error(*LanguageModel::load(folder, device()), registry, folder);
  }

  /// A copy of a model, with one piece of its config.json replaced.
  fs::path edited(std::string_view name, std::string_view from, std::string_view to) {
    fs::copy(model_folder(name), scratch.path(), fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    std::string config = read_file(scratch.path() / "config.json");
    scratch.write("config.json", config.replace(config.find(from), from.size(), to));
    return scratch.path();
  }

  Registry registry;
  test::ScratchFolder scratch;
};

TEST_P(Llama, MatchesTransformersLogits) {
  // The smallest is enough for the interpreter to check every dispatch of a pass.
  for (const char* name : std::span(kModels).first(backend() == Backend::Cpu ? 1 : kModels.size()))
    EXPECT_LT(error_of(model_folder(name)), bench::kLogitTolerance) << name;
}

TEST_P(Llama, TheComparisonSeesAWrongRotation) {
  EXPECT_GT(error_of(edited("odd_f16", R"("rope_theta": 10000)", R"("rope_theta": 1000)")), 0.05);
}

TEST_P(Llama, ReadsTheRotarySettingsOfEarlierTransformers) {
  const auto folder = edited("wide_f16", R"("rope_parameters")",
                             R"("rope_theta": 1000, "rope_scaling": {"type": "linear", "factor": 3}, "unused")");
  EXPECT_LT(error_of(folder), bench::kLogitTolerance);
}

TEST_P(Llama, AStoredOutputMatrixThatDiffersIsNotTied) {
  const auto folder = edited("odd_f16", R"("tie_word_embeddings": false)", R"("tie_word_embeddings": true)");
  EXPECT_LT(error_of(folder), bench::kLogitTolerance);
}

TEST_P(Llama, ATiedModelMayStoreOnlyItsOutputMatrix) {
  const fs::path folder = edited("wide_f16", R"("tie_word_embeddings": false)", R"("tie_word_embeddings": true)");
  const auto logits_with_only = [&](const std::string& name) {
    // Names are padded to the same length, so that the header keeps its size.
    std::string weights = read_file(model_folder("wide_f16") / "model.safetensors");
    weights.replace(weights.find("lm_head"), 7, "ignored");
    const std::string_view stored = R"("model.embed_tokens.weight")";
    weights.replace(weights.find(stored), stored.size(), fmt::format("{:{}}", '"' + name + '"', stored.size()));
    scratch.write("model.safetensors", weights);
    const auto model = LanguageModel::load(folder, device());
    Decoder decoder(*model, registry, 1);
    decoder.step(5);
    return decoder.logits();
  };
  EXPECT_EQ(logits_with_only("lm_head.weight"), logits_with_only("model.embed_tokens.weight"));
}

TEST_P(Llama, ATokenIsOneRecordingOfFiveDispatchesALayer) {
  const auto model = LanguageModel::load(model_folder("odd_f16"), device());
  Decoder decoder(*model, registry, 2);
  EXPECT_EQ(decoder.step_recording().stats().dispatches, 1 + (3 * 5) + 3);
  EXPECT_THAT([&] { decoder.feed(1237); },
              ThrowsMessage<Error>(HasSubstr("token 1237 is outside the model's vocabulary of 1237")));
  const Token second = decoder.step(5);
  const Token third = decoder.step(second);
  EXPECT_THAT([&] { decoder.step(third); }, ThrowsMessage<Error>(HasSubstr("the context of 2 tokens is full")));
  decoder.reset();
  decoder.feed(5);
  EXPECT_EQ(decoder.step(second), third);
}

TEST_P(Llama, NamesWhatIsWrongWithAConfig) {
  const std::vector<std::array<std::string_view, 3>> cases{
      {R"("model_type": "llama")", R"("model_type": "gpt2")", R"(model_type is "gpt2"; it must be "llama")"},
      {R"("hidden_size": 51)", R"("hidden_size": 52)", "has the shape [1237, 51], but config.json implies [1237, 52]"},
      {R"("hidden_size": 51)", R"("hidden_size": "51")", R"(hidden_size is "51"; it must be a whole number)"},
      {R"("hidden_size": 51)", R"("hidden_size": -1)", "hidden_size is -1"},
      {R"("hidden_size")", R"("hiden_size")", "hidden_size is missing"},
      {R"("num_hidden_layers": 3)", R"("num_hidden_layers": 4)", "model.layers.3.input_layernorm.weight"},
      {R"("num_hidden_layers": 3)", R"("num_hidden_layers": 2)", "more layers than the 2 of config.json"},
      {R"("num_key_value_heads": 1)", R"("num_key_value_heads": 2)", "a divisor of num_attention_heads, 3"},
      {R"("head_dim": 12)", R"("head_dim": 10)", "a multiple of 4 up to 256"},
      {R"("rms_norm_eps": 1e-06)", R"("rms_norm_eps": 1e+60)", "it must be within the range of f32"},
      {R"("rope_theta": 10000.0)", R"("rope_theta": NaN)", R"(rope_theta is "NaN")"},
      {R"("silu")", R"("gelu")", R"(hidden_act is "gelu")"},
      {R"("rope_type": "default")", R"("rope_type": "yarn")", R"(rope_parameters.rope_type is "yarn")"},
  };
  for (const auto& [from, to, message] : cases) {
    const fs::path folder = edited("odd_f16", from, to);
    EXPECT_THAT([&] { LanguageModel::load(folder, device()); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

SPATE_ON_EVERY_BACKEND(Llama);

}  // namespace
}  // namespace spate::hub
