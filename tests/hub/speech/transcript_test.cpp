#include "spate/hub/speech/transcript.hpp"

#include <cmath>
#include <random>
#include <thread>

#include <gmock/gmock.h>

#include "spate/hub/media/audio_writer.hpp"
#include "spate/hub/speech/clips.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::hub {
namespace {

std::vector<float> hiss(size_t count, float loudness) {
  std::vector<float> samples(count);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same noise in every run.
  std::ranges::generate(samples, [&, random = std::mt19937(1), normal = std::normal_distribution<float>()] mutable {
    return loudness * normal(random);
  });
  return samples;
}

std::string wav_of(const std::vector<float>& samples) {
  std::string wav;
  AudioWriter writer(AudioFormat::Wav, kHearingRate, {.append = [&](std::string_view more) { wav += more; }});
  writer.write(samples);
  writer.finish();
  return wav;
}

TEST(Clips, AnHourIsCutOnlyBetweenWordsAndHeldAClipAtATime) {
  // Words of 0.7 s, with a closure of 60 ms inside each, and a pause of 0.35 s after.
  constexpr uint64_t kHour = uint64_t{3600} * kHearingRate;
  constexpr uint64_t kPeriod = kHearingRate * 105 / 100;
  constexpr uint64_t kWord = kHearingRate * 7 / 10;
  const std::vector<float> noise = hiss(kPeriod, 1);
  const auto sample = [&](uint64_t i) {
    const uint64_t at = i % kPeriod;
    return noise[at] * (at >= kWord ? 0.003F : at >= 4000 && at < 4960 ? 0 : 0.2F);
  };
  uint64_t given = 0;
  ClipCutter cutter([&](std::vector<float>& samples) {
    for (const uint64_t end = std::min(given + 5000, kHour); given < end; ++given) samples.push_back(sample(given));
    return given < kHour;
  });
  uint64_t next = 0;
  while (const std::optional<Clip> clip = cutter.next()) {
    ASSERT_EQ(clip->first, next);
    ASSERT_LE(given - next, kLongestClip + 5000);
    ASSERT_LE(clip->samples.size(), kLongestClip);
    next += clip->samples.size();
    ASSERT_EQ(clip->samples.front(), sample(clip->first));
    ASSERT_EQ(clip->samples.back(), sample(next - 1));
    ASSERT_TRUE(next == kHour || next % kPeriod > kWord) << next;
  }
  EXPECT_EQ(next, kHour);
}

TEST(Clips, SilenceHissAndHumAreNoSpeechButFaintAndNoisySpeechIs) {
  std::vector<float> hum(kLongestClip);
  for (size_t i = 0; i < hum.size(); ++i)
    hum[i] = 0.1F + (0.3F * static_cast<float>(std::sin(static_cast<double>(i) * 0.0196)));
  for (const auto& steady : {hiss(kLongestClip, 0), hiss(kLongestClip, 1e-5), hiss(kLongestClip, 0.1), hum}) {
    EXPECT_FALSE(may_hold_speech(steady));
  }
  const auto path = test::shared_path("data/jfk.wav");
  if (!path) GTEST_SKIP() << "the shared folder is absent";
  std::vector<float> speech;
  for (AudioReader reader(*path, kHearingRate); reader.read(speech);) {
  }
  std::vector<float> faint = speech;
  std::vector<float> noisy = hiss(speech.size(), 0.05);
  for (size_t i = 0; i < speech.size(); ++i) {
    faint[i] /= 300;
    noisy[i] += speech[i];
  }
  EXPECT_TRUE(may_hold_speech(faint));
  EXPECT_TRUE(may_hold_speech(noisy));
}

TEST(Transcripts, ClipsAreBatchedPlacedInTimeAndWrittenInEachForm) {
  // Four clips of 29.85 s, of which the second is silent.
  std::vector<float> samples(size_t{100} * kHearingRate);
  for (const size_t second : {1, 61, 91}) std::ranges::copy(hiss(8000, 0.1), &samples[second * kHearingRate]);
  const std::string wav = wav_of(samples);
  AudioReader audio(wav, "it", kHearingRate);
  std::vector<size_t> batches;
  const Transcript transcript =
      transcribe(audio, 2, [&](const std::shared_ptr<const Clips>& clips) -> std::vector<Heard> {
        batches.push_back(clips->size());
        if (batches.size() == 2)
          return {{.segments = {{" Thank you.", 0, 1}}, .no_speech = 0.9F, .log_probability = -2}};
        return {{.segments = {{" One <b>", 1, 1.5}}, .language = "en"}, {.segments = {{" --> two\n\n3", 1, 99}}}};
      });
  EXPECT_THAT(batches, testing::ElementsAre(2, 1));
  EXPECT_EQ(transcript.text(), "One <b> --> two\n\n3");
  EXPECT_EQ(transcript.srt(),
            "1\n00:00:01,000 --> 00:00:01,500\nOne <b>\n\n2\n00:01:00,700 --> 00:01:29,550\n-- > two  3\n\n");
  EXPECT_EQ(
      transcript.vtt(),
      "WEBVTT\n\n00:00:01.000 --> 00:00:01.500\nOne &lt;b&gt;\n\n00:01:00.700 --> 00:01:29.550\n--&gt; two  3\n\n");
  EXPECT_THAT(transcript.json(), testing::StartsWith(R"({"task":"transcribe","language":"en","duration":100.0,)"));
}

TEST(Transcribing, AFailureEndsTheReadingOfWhatFollows) {
  constexpr size_t kClips = 20;
  std::vector<float> samples(kClips * kLongestClip);
  std::ranges::copy(hiss(8000, 0.1), &samples[kHearingRate]);
  const std::string wav = wav_of(samples);
  AudioReader audio(wav, "it", kHearingRate);
  // The reader asks before each clip, and is held up there.
  const auto slowly = [] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return false;
  };
  const Hear refuse = [](const std::shared_ptr<const Clips>&) -> std::vector<Heard> { throw Error("it is gone"); };
  EXPECT_THROW(transcribe(audio, 1, refuse, slowly), Error);
  std::vector<float> unread;
  EXPECT_TRUE(audio.read(unread));
}

}  // namespace
}  // namespace spate::hub
