#include <algorithm>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/hub/speech/clips.hpp"
#include "spate/hub/speech/transcript.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub {
namespace {

struct Stretch {
  double start;
  double end;

  /// A model can name a time beyond its clip.
  TimedText place(const TimedText& own) const {
    const double first = std::clamp(start + own.start, start, end);
    return {own.text, first, std::clamp(start + own.end, first, end)};
  }
};

void add(Transcript& transcript, const Heard& heard, const Stretch& stretch) {
  // Words of which the model is sure stay, even if it doubts that anyone speaks.
  if (heard.no_speech > 0.6 && heard.log_probability < -1) return;
  if (transcript.language.empty()) transcript.language = heard.language;
  for (const TimedText& segment : heard.segments) {
    if (segment.text.find_first_not_of(' ') == std::string::npos) continue;
    transcript.segments.push_back({stretch.place(segment), heard.no_speech, heard.log_probability});
  }
  for (const TimedText& word : heard.words) transcript.words.push_back(stretch.place(word));
}

}  // namespace

void check_language(const RecognizerFacts& model, const Listening& listening) {
  if (listening.language.empty() || std::ranges::contains(model.languages, listening.language)) return;
  if (model.languages.empty()) fail("the model can't be told a language");
  fail("the model has no language {}; it has {}", excerpt(listening.language), fmt::join(model.languages, " "));
}

void check_prompt(const RecognizerFacts& model, const Listening& listening) {
  if (!listening.prompt.empty() && !model.takes_prompt) fail("the model takes no prompt");
  require_utf8(listening.prompt, "the prompt");
}

Transcript transcribe(AudioReader& audio, uint32_t batch, const Hear& hear, const std::function<bool()>& is_cancelled) {
  const auto seconds = [](uint64_t samples) { return static_cast<double>(samples) / kHearingRate; };
  ClipCutter cutter([&](std::vector<float>& samples) { return audio.read(samples); });
  Transcript transcript;
  for (bool has_more = true; has_more;) {
    std::vector<std::vector<float>> clips;
    std::vector<Stretch> stretches;
    while (has_more && clips.size() < batch) {
      if (is_cancelled && is_cancelled()) return transcript;
      std::optional<Clip> clip = cutter.next();
      has_more = clip.has_value();
      if (!clip || !may_hold_speech(clip->samples)) continue;
      stretches.push_back({seconds(clip->first), seconds(cutter.samples())});
      clips.push_back(std::move(clip->samples));
    }
    if (clips.empty()) break;
    for (size_t i = 0; const Heard& heard : hear(std::move(clips))) add(transcript, heard, stretches.at(i++));
  }
  transcript.seconds = seconds(cutter.samples());
  return transcript;
}

}  // namespace spate::hub
