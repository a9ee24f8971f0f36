#include <gmock/gmock.h>

#include "models.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::hub {
namespace {

namespace fs = std::filesystem;
using test::model_folder;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double kLogitTolerance = 1e-4;

class Models : public test::ModelTest {
 protected:
  static void expect_match(std::string_view name, const DecoderOptions& options, const Registry& kernels = registry()) {
    const auto [error, tolerance] = bench::logit_error(*load(name), kernels, model_folder(name), options);
    EXPECT_LT(error, tolerance) << name << ", " << options.streams << " streams";
  }

  static double error_of(const fs::path& folder) {
    const auto model = bench::load_random_model(folder, device());
    return bench::logit_error(*model, registry(), folder, {.precision = Scalar::F32}).error;
  }

  /// A copy of a model, with one piece of one of its files replaced.
  fs::path edited(std::string_view name, std::string_view from, std::string_view to) {
    fs::copy(model_folder(name), scratch.path(), fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    const std::string file = name.ends_with("gguf") ? "model.gguf" : "config.json";
    std::string content = read_file(scratch.path() / file);
    scratch.write(file, content.replace(content.find(from), from.size(), to));
    return scratch.path();
  }

  static std::vector<float> first_logits(const LanguageModel& model, uint32_t* dispatches = nullptr) {
    Decoder decoder(model, registry());
    decoder.resize_cache(1);
    decoder.begin(std::array{Stream{.place = {.pages = {0}}, .token = 5}});
    decoder.queue_step();
    decoder.take_step();
    if (dispatches != nullptr) *dispatches = decoder.step_recording().stats().dispatches;
    return decoder.logits();
  }
};

TEST_P(Models, MatchTransformersInF32) {
  // The first two are enough for the interpreter to check every dispatch of a pass.
  constexpr std::array kNames{"odd_f16", "brief", "qwen3_5_gguf", "long_f32",   "llama3_bf16", "wide_f16",  "mistral",
                              "qwen2",   "qwen3", "qwen3_5",      "llama_gguf", "qwen2_gguf",  "qwen3_gguf"};
  for (const char* name : std::span(kNames).first(backend() == Backend::Cpu ? 2 : kNames.size())) {
    expect_match(name, {.precision = Scalar::F32, .chunk = 128});
  }
}

TEST_P(Models, MatchInStreamsAndInF16) {
  if (on_gpu()) {
    for (const char* name : {"odd_f16", "long_f32", "wide_f16", "llama3_bf16", "llama_gguf", "qwen3", "qwen3_5"}) {
      for (const uint32_t streams : {2, 19}) expect_match(name, {.streams = streams, .precision = Scalar::F16});
    }
  } else if (backend() == Backend::Cpu) {
    // The checker sees the kernels that only GPUs choose.
    expect_match("brief", {.streams = 2, .precision = Scalar::F16, .on_matrix_units = false}, registry_for_gpus());
    expect_match("brief", {.streams = 3, .precision = Scalar::F16, .on_matrix_units = true}, registry_for_gpus());
  } else {
    expect_match("qwen3_5_gguf", {.streams = 2, .precision = Scalar::F16});
  }
}

TEST_P(Models, MatchWhenATallMatrixIsExpandedInSlices) {
  if (backend() == Backend::Cpu) GTEST_SKIP() << "it would take the interpreter minutes";
  expect_match("tall_gguf", {.precision = Scalar::F16, .on_matrix_units = false});
}

TEST_P(Models, TheComparisonSeesAWrongRotation) {
  EXPECT_GT(error_of(edited("odd_f16", R"("rope_theta": 10000)", R"("rope_theta": 1000)")), 0.05);
}

TEST_P(Models, ReadsTheRotarySettingsOfEarlierTransformers) {
  const auto folder = edited("wide_f16", R"("rope_parameters")",
                             R"("rope_theta": 1000, "rope_scaling": {"type": "linear", "factor": 3}, "unused")");
  EXPECT_LT(error_of(folder), kLogitTolerance);
}

TEST_P(Models, AStoredOutputMatrixThatDiffersIsNotTied) {
  const auto folder = edited("odd_f16", R"("tie_word_embeddings": false)", R"("tie_word_embeddings": true)");
  EXPECT_LT(error_of(folder), kLogitTolerance);
}

TEST_P(Models, ATiedModelMayStoreOnlyItsOutputMatrix) {
  const fs::path folder = edited("wide_f16", R"("tie_word_embeddings": false)", R"("tie_word_embeddings": true)");
  const auto logits_with_only = [&](const std::string& name) {
    // Names are padded to the same length, so that the header keeps its size.
    std::string weights = read_file(model_folder("wide_f16") / "model.safetensors");
    weights.replace(weights.find("lm_head"), 7, "ignored");
    const std::string_view stored = R"("model.embed_tokens.weight")";
    weights.replace(weights.find(stored), stored.size(), fmt::format("{:{}}", '"' + name + '"', stored.size()));
    scratch.write("model.safetensors", weights);
    return first_logits(*bench::load_random_model(folder, device()));
  };
  EXPECT_EQ(logits_with_only("lm_head.weight"), logits_with_only("model.embed_tokens.weight"));
}

TEST_P(Models, ATokenIsOneRecordingOfFiveDispatchesALayer) {
  uint32_t dispatches = 0;
  first_logits(*load("odd_f16"), &dispatches);
  EXPECT_EQ(dispatches, 1 + (3 * 5) + 3);
}

TEST_P(Models, NamesWhatIsWrongWithAConfig) {
  const std::vector<std::array<std::string_view, 3>> cases{
      {R"("model_type": "llama")", R"("model_type": "gpt2")",
       R"(model_type is "gpt2"; it must be one of idefics3, llama, mistral, qwen2)"},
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
    EXPECT_THAT([&] { bench::load_random_model(folder, device()); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
}

TEST_P(Models, NameWhatIsWrongWithAGgufFile) {
  using namespace std::string_view_literals;
  // A number follows its key and its type, and a tensor's type its shape.
  const std::vector<std::array<std::string_view, 3>> cases{
      {"qwen2", "gemma", R"(general.architecture is "gemma"; it must be one of)"},
      {"qwen2.block_count\4\0\0\0\1"sv, "qwen2.block_count\4\0\0\0\2"sv, "no tensor 'blk.1.attn_norm.weight'"},
      {"qwen2.block_count", "qwen2.block_cuont", "qwen2.block_count is missing"},
      {"feed_forward_length\4\0\0\0\x60"sv, "feed_forward_length\4\0\0\0\x40"sv,
       "blk.0.ffn_gate.weight has the shape [96, 64], but its metadata implies [64, 64]"},
      {"\x63\0\0\0\0\0\0\0\x08"sv, "\x63\0\0\0\0\0\0\0\x0a"sv, "has the unsupported dtype Q2_K"},
      {"\x63\0\0\0\0\0\0\0\x08"sv, "\x63\0\0\0\0\0\0\0\x63"sv, "has the unsupported dtype number 99"},
      {"linear", "yarn\xff\xff", "qwen2.rope.scaling.type is \"yarn"},
  };
  for (const auto& [from, to, message] : cases) {
    const fs::path folder = edited("qwen2_gguf", from, to);
    EXPECT_THAT([&] { bench::load_random_model(folder, device()); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
  const fs::path folder = edited("qwen3_gguf", "output.weight", "mystic.weight");
  EXPECT_THAT([&] { bench::load_random_model(folder, device()); },
              ThrowsMessage<Error>(HasSubstr(R"("mystic.weight", for which its architecture has no place)")));
}

SPATE_ON_EVERY_BACKEND(Models);

}  // namespace
}  // namespace spate::hub
