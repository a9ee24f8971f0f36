#include "spate/hub/speech/reading.hpp"

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::hub {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Readings : public testing::Test {
 protected:
  void SetUp() override {
    folder.write("config.json", R"({"model_type": "style_text_to_speech_2"})");
    folder.write("tokenizer.json", R"({"model": {"vocab": {"$": 0, " ": 1, ".": 2, "a": 3, "ə": 4}}})");
    for (const auto& [name, base] : {std::pair("af_one", 100), {"am_two", 200}, {"bf_three", 400}}) {
      std::vector<float> rows;
      for (uint32_t row = 0; row < kMostPhonemes; ++row)
        rows.resize(rows.size() + kStyleSize, static_cast<float>(base + row));
      folder.write(std::string("voices/") + name + ".bin",
                   {reinterpret_cast<const char*>(rows.data()), 4 * rows.size()});
    }
  }

  test::ScratchFolder folder;
};

TEST_F(Readings, VoicesAreFoundBlendedAndNeverTakenForPaths) {
  const Voices voices = SpeechText(folder.path(), {}).voices();
  EXPECT_EQ(voices.find("am_two").style_for(3)[255], 202);
  EXPECT_EQ(voices.find("af_one+am_two").style_for(1)[0], 150);
  EXPECT_FLOAT_EQ(voices.find("bf_three(0.5)+af_one(1.5)").style_for(1)[0], 175);
  EXPECT_EQ(voices.find("bf_three+af_one").accent, Accent::British);
  EXPECT_EQ(voices.find("onyx").style_for(1)[0], 200);
  EXPECT_EQ(voices.find("").style_for(1)[0], 100);
  const std::string path = folder.path() / "voices/af_one.bin";
  for (const std::string& wrong : {path, std::string("../voices/af_one"), std::string("af_on")}) {
    EXPECT_THAT([&] { voices.find(wrong); }, ThrowsMessage<Error>(HasSubstr("there are af_one, am_two, bf_three")));
  }
  for (const char* wrong : {"af_one(", "af_one(0)", "af_one(nan)", "af_one(1)x", "af_one+"})
    EXPECT_THROW(voices.find(wrong), Error) << wrong;
  EXPECT_THAT([&] { Voice::read(folder.write("short.bin", "1234")); }, ThrowsMessage<Error>(HasSubstr("has 4 bytes")));
}

TEST_F(Readings, PhonemesGoASentenceAtATimeAndWordsGetTheirTimes) {
  const SpeechText model(folder.path(), {});
  std::vector<size_t> sizes;
  // Each phoneme lasts as many frames as its id, and each pause 8.
  const auto speak = [&](const std::vector<uint32_t>& ids, std::span<const float, kStyleSize> style, float) {
    sizes.push_back(ids.size());
    EXPECT_EQ(style[0], static_cast<float>(99 + ids.size()));
    Speech speech{.durations = {8}};
    speech.durations.append_range(ids);
    speech.durations.push_back(8);
    for (const uint32_t frames : speech.durations)
      speech.samples.resize(speech.samples.size() + (size_t{frames} * kFrameSamples));
    return speech;
  };
  Reading reading(model, "əa a.\r\n ə " + std::string(600, 'a'), model.voices().find(""), {.is_phonemes = true});
  std::vector<WordTime> words;
  while (const auto passage = reading.next(speak)) words.append_range(passage->words);
  EXPECT_THAT(sizes, ElementsAre(5, 1, 510, 90));
  EXPECT_EQ(json_of(std::span(words).first(3)),
            R"([{"word":"əa","offset":0,"start":0.2,"end":0.375},{"word":"a.","offset":3,"start":0.4,"end":0.525},)"
            R"({"word":"ə","offset":8,"start":0.925,"end":1.025}])");
  EXPECT_THAT([&] { Reading(model, "a. aß", {}, {.is_phonemes = true}); }, ThrowsMessage<Error>(HasSubstr("U+00DF")));
  EXPECT_THAT([&] { Reading(model, " ", {}, {.is_phonemes = true}).next(speak); },
              ThrowsMessage<Error>(HasSubstr("nothing to say")));
}

}  // namespace
}  // namespace spate::hub
