#include <cmath>

#include "listening.hpp"
#include "spate/compiler/base/error.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/runtime/core/memory_account.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::hub {
namespace {

namespace fs = std::filesystem;
using test::Reference;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Recognizers : public test::ListeningTest {
 protected:
  static RecognizerFacts facts_of(const fs::path& folder) {
    return RecognizerFacts::of(Checkpoint(folder), device().info(), {.precision = Scalar::F32});
  }

  fs::path copy_of(std::string_view name) const {
    const fs::path copy = scratch_.path() / "model";
    fs::remove_all(copy);
    fs::copy(Reference(name).folder(), copy, fs::copy_options::recursive);
    return copy;
  }
  fs::path patched(std::string_view name, const std::string& file, std::string_view patch) const {
    const fs::path copy = copy_of(name);
    nlohmann::json settings = nlohmann::json::parse(read_file(copy / file));
    settings.merge_patch(nlohmann::json::parse(patch));
    scratch_.write("model/" + file, settings.dump());
    return copy;
  }
  /// With the first number of an f32 tensor replaced.
  fs::path damaged(std::string_view name, const std::string& tensor, float number) const {
    const fs::path copy = copy_of(name);
    std::string content = read_file(copy / "model.safetensors");
    const auto tensors = Safetensors::open_folder(Reference(name).folder());
    const std::span<const std::byte> bytes = tensors.at(tensor).bytes;
    const size_t at = content.find(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
    std::memcpy(&content.at(at), &number, sizeof number);
    scratch_.write("model/model.safetensors", content);
    return copy;
  }

 private:
  test::ScratchFolder scratch_;
};
// Nothing here differs between back ends.
INSTANTIATE_TEST_SUITE_P(, Recognizers, testing::Values(Backend::Vulkan), test::backend_label);

TEST_P(Recognizers, TellWhatTheyCanDo) {
  const RecognizerFacts whisper = facts_of(Reference("whisper").folder());
  EXPECT_THAT(whisper.languages, ElementsAre("de", "en", "fr", "haw"));
  EXPECT_TRUE(whisper.takes_prompt && !whisper.times_words);
  EXPECT_THAT(facts_of(Reference("whisper_en").folder()).languages, ElementsAre("en"));
  const RecognizerFacts parakeet = facts_of(Reference("parakeet").folder());
  EXPECT_TRUE(parakeet.languages.empty() && !parakeet.takes_prompt && parakeet.times_words);
  EXPECT_TRUE(Recognizer::knows(Checkpoint(Reference("parakeet").folder())));
  EXPECT_FALSE(Recognizer::knows(Checkpoint(patched("parakeet", "config.json", R"({"model_type": "llama"})"))));
}

TEST_P(Recognizers, StayWithinTheirNeed) {
  for (const char* name : {"whisper", "parakeet"}) {
    const Reference reference(name);
    const RecognizerFacts facts = facts_of(reference.folder());
    const MemoryAccount account;
    const Charge charge(account);
    const auto recognizer = load(reference.folder());
    EXPECT_EQ(account.asked(), facts.weight_bytes) << name;
    test::listen(*recognizer, reference.clips({1}));
    const uint64_t at_first = account.held();
    test::listen(*recognizer, reference.clips({1, 1}), {.prompt = "and"});
    EXPECT_LT(account.held(), at_first + (1 << 20)) << name;
    EXPECT_LT(account.held(), facts.need) << name;
  }
}

TEST_P(Recognizers, ForgetUnfinishedWork) {
  const Reference reference("whisper");
  const auto recognizer = load(reference.folder());
  recognizer->begin(reference.clips({0}), {.language = "fr", .prompt = std::string(500, 'x'), .timestamps = true});
  for (int i = 0; i < 8; ++i) ASSERT_FALSE(recognizer->advance());
  EXPECT_EQ(test::text_of(test::listen(*recognizer, reference.clips({1}))[0].segments),
            reference.expected()["cases"][0]["heard"][1]["segments"][0][0].get<std::string>());
}

TEST_P(Recognizers, RefuseFaultyRequests) {
  using Clips = std::vector<std::vector<float>>;
  for (const char* name : {"whisper", "parakeet"}) {
    const auto recognizer = load(Reference(name).folder());
    const auto refuses = [&](const Clips& clips, const char* cause) {
      EXPECT_THAT([&] { recognizer->begin(clips, {}); }, ThrowsMessage<Error>(HasSubstr(cause)));
    };
    refuses({}, "clips together, not 0");
    refuses(Clips(recognizer->most_clips() + 1, {0}), "clips together");
    refuses(Clips(1), "samples, not 0");
    refuses({std::vector<float>(kLongestClip + 1)}, "samples, not 480001");
    refuses({{0, NAN}}, "sample 1 of a clip is nan");
    EXPECT_THAT([&] { recognizer->advance(); }, ThrowsMessage<Error>(HasSubstr("no clips")));
  }
  EXPECT_THAT([] { load(Reference("whisper_en").folder())->begin(Clips{{0}}, {.language = "de"}); },
              ThrowsMessage<Error>(HasSubstr(R"(the language "de"; it knows en)")));
}

TEST_P(Recognizers, NameWhatIsWrongWithTheSettings) {
  struct Fault {
    const char* model;
    const char* file;
    const char* patch;
    const char* cause;
  };
  for (const auto& [model, file, patch, cause] : std::initializer_list<Fault>{
           {"parakeet", "config.json", R"({"model_type": "parakeet_tdt"})", "one of parakeet_ctc, whisper"},
           {"parakeet", "config.json", R"({"pad_token_id": 51})", "pad_token_id is 51"},
           {"parakeet", "config.json", R"({"encoder_config": {"conv_kernel_size": 8}})", "conv_kernel_size is 8"},
           {"parakeet", "config.json", R"({"encoder_config": {"hidden_act": "relu"}})", R"(must be "silu")"},
           {"parakeet", "config.json", R"({"encoder_config": {"num_hidden_layers": 3}})", "encoder.layers.2."},
           {"parakeet", "config.json", R"({"encoder_config": {"num_hidden_layers": 1}})", "encoder.layers.1."},
           {"parakeet", "config.json", R"({"encoder_config": {"attention_bias": false}})", "linear1.bias"},
           {"parakeet", "processor_config.json", R"({"feature_extractor": {"sampling_rate": 8000}})", "must be 16000"},
           {"whisper", "config.json", R"({"decoder_ffn_dim": 100})", "fc1.weight has the shape [200, 64]"},
           {"whisper", "config.json", R"({"decoder_layers": 1})", "model.decoder.layers.1."},
           {"whisper", "config.json", R"({"decoder_attention_heads": 5})", "decoder_attention_heads is 5"},
           {"whisper", "config.json", R"({"max_source_positions": 750})", "must be 1500"},
           {"whisper", "preprocessor_config.json", R"({"feature_size": 128})", "feature_size is 128"},
           {"whisper", "generation_config.json", R"({"lang_to_id": null})", "lang_to_id is missing"},
           {"whisper", "generation_config.json", R"({"no_timestamps_token_id": 9999})", "token_id is 9999"}}) {
    const fs::path folder = patched(model, file, patch);
    EXPECT_THAT([&] { facts_of(folder); }, ThrowsMessage<Error>(HasSubstr(cause))) << patch;
  }
}

TEST_P(Recognizers, NameWhatIsWrongWithTheFiles) {
  const auto refuses = [](const fs::path& folder, Scalar precision, const char* cause) {
    EXPECT_THAT([&] { test::listen(*load(folder, precision), Reference("parakeet").clips({2})); },
                ThrowsMessage<Error>(HasSubstr(cause)));
  };
  refuses(patched("whisper", "generation_config.json", R"({"eos_token_id": 300})"), Scalar::F32, "isn't token 300");
  refuses(damaged("parakeet", "ctc_head.weight", NAN), Scalar::F32, "ctc_head.weight holds nan");
  refuses(damaged("parakeet", "encoder.layers.0.norm_out.bias", NAN), Scalar::F32, "logits aren't finite");
  refuses(damaged("whisper", "model.encoder.layer_norm.bias", NAN), Scalar::F32, "logits aren't finite");
  if (precisions().size() > 1) refuses(damaged("parakeet", "ctc_head.weight", 1e6), Scalar::F16, "no finite f16");
}

}  // namespace
}  // namespace spate::hub
