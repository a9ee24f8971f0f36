#include <gmock/gmock.h>

#include "spate/hub/models/parakeet/path.hpp"
#include "spate/hub/models/whisper/transcript.hpp"
#include "spate/hub/text/tokenizer_spec.hpp"

namespace spate::hub {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::FieldsAre;

auto says(const char* text, double start, double end) { return FieldsAre(text, DoubleEq(start), DoubleEq(end)); }

Tokenizer small_tokenizer() { return Tokenizer(TokenizerSpec{.model = {.vocabulary = {" he", "l", "o", " ", "."}}}); }

Heard read_rows(const std::vector<Token>& tokens, bool in_segments) {
  std::vector<kernels::TokenChoice> path;
  path.reserve(tokens.size());
  for (const Token token : tokens) path.push_back({token, -static_cast<float>(token)});
  return parakeet::read_path(path, small_tokenizer(),
                             {.blank = 9, .row_seconds = 0.25, .clip_seconds = 3.9, .in_segments = in_segments});
}

TEST(CtcPath, JoinsRepeatsUnlessABlankPartsThem) {
  const Heard heard = read_rows({9, 0, 0, 1, 9, 1, 1, 2, 9, 3, 9, 2, 2, 9, 3}, false);
  EXPECT_THAT(heard.words, ElementsAre(says(" hello", 0.25, 2), says(" o", 2.75, 3.25)));
  EXPECT_THAT(heard.segments, ElementsAre(says(" hello o", 0.25, 3.25)));
  EXPECT_FLOAT_EQ(heard.log_probability, -12.0F / 7);
}

TEST(CtcPath, EndsSegmentsAtSentencesAndPauses) {
  const Heard heard = read_rows({2, 4, 0, 9, 0, 9, 9, 9, 0, 0, 0, 0, 0, 0, 0, 0}, true);
  EXPECT_THAT(heard.segments, ElementsAre(says(" o.", 0, 0.5), says(" he he", 0.5, 1.25), says(" he", 2, 3.9)));
}

whisper::Transcript read_timed(const std::vector<Token>& tokens, const whisper::Window& window) {
  return whisper::read_transcript(tokens, small_tokenizer(), {.end = 10, .no_timestamps = 999}, window, true);
}

TEST(WhisperTranscript, ResumesAfterTheLastWholeSegment) {
  const auto [segments, resume_at] = read_timed({1000, 0, 1050, 1060, 3, 2, 10}, {.first_row = 100, .clip_seconds = 9});
  EXPECT_THAT(segments, ElementsAre(says(" he", 2, 3)));
  EXPECT_EQ(resume_at, 150);
}

TEST(WhisperTranscript, KeepsItsOnlySegmentThoughItIsOpen) {
  const auto first = read_timed({1000, 0, 10}, {.clip_seconds = 9});
  EXPECT_THAT(first.segments, ElementsAre(says(" he", 0, 9)));
  EXPECT_EQ(first.resume_at, std::nullopt);
}

TEST(WhisperTranscript, DoesNotResumeAtTheVeryEnd) {
  const auto last = read_timed({1000, 0, 1050, 1050, 3, 2, 10}, {.clip_seconds = 1.1});
  EXPECT_THAT(last.segments, ElementsAre(says(" he", 0, 1)));
  EXPECT_EQ(last.resume_at, std::nullopt);
}

}  // namespace
}  // namespace spate::hub
