#include <cmath>
#include <numbers>
#include <random>
#include <sstream>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/media/audio_reader.hpp"
#include "spate/hub/media/audio_writer.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::hub {
namespace {

std::vector<float> read_all(AudioReader&& reader) {
  std::vector<float> samples;
  while (reader.read(samples)) {
  }
  return samples;
}

std::vector<float> tone(size_t count, double rate) {
  std::vector<float> samples(count);
  for (size_t i = 0; i < count; ++i)
    samples[i] = static_cast<float>(0.5 * std::sin(2 * std::numbers::pi * 440 * static_cast<double>(i) / rate));
  return samples;
}

/// Away from the ends.
double distance(std::span<const float> a, std::span<const float> b) {
  double most = 0;
  for (size_t i = 1000; i < 7000; ++i) most = std::max<double>(most, std::abs(a[i] - b[i]));
  return most;
}

std::string encoded(AudioFormat format, std::span<const float> samples, bool as_file, uint32_t rate = 24000) {
  std::string bytes;
  ByteSink sink{.append = [&](std::string_view more) { bytes += more; }};
  if (as_file)
    sink.overwrite = [&](uint64_t offset, std::string_view more) { bytes.replace(offset, more.size(), more); };
  AudioWriter writer(format, rate, sink);
  writer.write(samples.first(samples.size() / 3));
  writer.write(samples.subspan(samples.size() / 3));
  writer.finish();
  return bytes;
}

TEST(Audio, EveryFormIsReadAsTheSameTone) {
  const std::optional<std::string> python = environment("SPATE_ORACLE_PYTHON");
  if (!python) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with transformers";
  const test::ScratchFolder folder;
  const test::Finished made =
      test::run_process({*python, test::source_path("tests/hub/speech/sounds.py"), folder.path()});
  ASSERT_EQ(made.status, 0) << made.err;
  std::istringstream names(made.out);
  for (std::string name; names >> name;) {
    const std::vector<float> samples = read_all(AudioReader(folder.path() / name, 16000));
    ASSERT_EQ(samples.size(), 8000U) << name;
    const bool coarse =
        name.ends_with(".mp3") || name.ends_with(".ogg") || name.starts_with("ULAW") || name.contains("U8");
    EXPECT_LT(distance(samples, tone(8000, 16000)), coarse ? 0.03 : 1e-4) << name;
  }
}

TEST(Audio, WhatIsWrittenIsReadBackFromAFileAndFromAStream) {
  const std::vector<float> samples = tone(24000, 24000);
  for (const AudioFormat format : {AudioFormat::Wav, AudioFormat::Mp3, AudioFormat::Flac, AudioFormat::Opus}) {
    for (const bool as_file : {true, false}) {
      SCOPED_TRACE(testing::Message() << kAudioFormatNames.at(std::to_underlying(format)) << as_file);
      const std::string bytes = encoded(format, samples, as_file);
      const std::vector<float> read = read_all(AudioReader(bytes, "it", 24000));
      // Without its header, an MP3 has the encoder's silence at each end.
      if (format == AudioFormat::Mp3 && !as_file) {
        EXPECT_THAT(read.size(), testing::AllOf(testing::Ge(24000U), testing::Lt(27000U)));
        continue;
      }
      ASSERT_EQ(read.size(), samples.size());
      EXPECT_LT(distance(read, samples), format == AudioFormat::Wav || format == AudioFormat::Flac ? 1e-4 : 0.03);
    }
  }
  EXPECT_EQ(encoded(AudioFormat::Pcm, std::vector{0.0F, 2.0F, -2.0F}, false), std::string("\0\0\xFF\x7F\x01\x80", 6));
}

TEST(Audio, FilesThatWereJoinedOrTaggedAreReadToTheirEnd) {
  for (const AudioFormat format : {AudioFormat::Mp3, AudioFormat::Opus}) {
    const std::string joined =
        encoded(format, std::vector<float>(24000), true) + encoded(format, tone(96000, 48000), true, 48000);
    const std::vector<float> read = read_all(AudioReader(joined, "it", 16000));
    ASSERT_THAT(read.size(), testing::AllOf(testing::Ge(47000U), testing::Lt(51000U)));
    EXPECT_NEAR(std::ranges::max(std::span(read).subspan(40000, 1000)), 0.5, 0.05);
  }
  const std::string tagged = encoded(AudioFormat::Flac, tone(24000, 24000), true) + "TAG" + std::string(125, ' ');
  EXPECT_EQ(read_all(AudioReader(tagged, "it", 24000)).size(), 24000U);
}

TEST(Audio, ADamagedOrUnknownFileIsNamedWithItsFault) {
  std::vector<float> noise(72000);
  // NOLINTBEGIN(bugprone-random-generator-seed): the same noise in every run.
  std::ranges::generate(noise,
                        [random = std::minstd_rand()] mutable { return static_cast<float>(random() % 1000) / 2000; });
  // NOLINTEND(bugprone-random-generator-seed)
  const auto cut = [&](AudioFormat format) {
    const std::string whole = encoded(format, noise, true);
    return whole.substr(0, whole.size() * 3 / 5);
  };
  const std::string whole_opus = encoded(AudioFormat::Opus, noise, true);
  const std::string unfinished = encoded(AudioFormat::Wav, noise, true).replace(40, 4, 4, '\0');
  std::string spoilt = encoded(AudioFormat::Flac, noise, true);
  spoilt.replace(spoilt.size() / 2, 100, 100, 'x');
  for (const auto& [bytes, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "it is empty"},
           {"<html>Not found</html>", "it is not WAV, FLAC, MP3 or Ogg"},
           {std::string("\0\0\0 ftypM4A ", 12), "it is MP4 or M4A"},
           {cut(AudioFormat::Wav), "it is cut short: it has 86382 of its 144000 bytes"},
           {cut(AudioFormat::Flac), "it is damaged"},
           {cut(AudioFormat::Mp3), "of its 72000 samples"},
           {cut(AudioFormat::Opus), "it is cut short"},
           {whole_opus.substr(0, whole_opus.size() - 20), "it is cut short"},
           {unfinished, "it is unfinished"},
           {spoilt, "it is damaged"}}) {
    EXPECT_THAT([&] { read_all(AudioReader(bytes, "it", 16000)); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
  }
}

}  // namespace
}  // namespace spate::hub
