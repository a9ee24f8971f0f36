#include <algorithm>
#include <atomic>
#include <future>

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

double seconds_in(uint64_t samples) { return static_cast<double>(samples) / kHearingRate; }

struct Batch {
  std::shared_ptr<Clips> clips = std::make_shared<Clips>();
  std::vector<Stretch> stretches;
  bool is_last = false;

  /// With the next clips that may hold speech, in the memory of those before.
  void fill(ClipCutter& cutter, size_t most, const std::function<bool()>& is_cancelled) {
    stretches.clear();
    clips->resize(most);
    while (stretches.size() < most) {
      std::vector<float>& place = (*clips)[stretches.size()];
      std::optional<Clip> clip = is_cancelled() ? std::nullopt : cutter.next(std::move(place));
      is_last = !clip;
      if (is_last) break;
      place = std::move(clip->samples);
      if (may_hold_speech(place)) stretches.push_back({seconds_in(clip->first), seconds_in(cutter.samples())});
    }
    clips->resize(stretches.size());
  }
};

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
  ClipCutter cutter([&](std::vector<float>& samples) { return audio.read(samples); });
  std::atomic<bool> has_failed = false;
  const auto has_stopped = [&] { return has_failed || (is_cancelled && is_cancelled()); };
  Transcript transcript;
  Batch now;
  Batch next;
  now.fill(cutter, batch, has_stopped);
  while (!now.stretches.empty() && !has_stopped()) {
    std::future<void> filled;
    if (!now.is_last) filled = std::async([&] { next.fill(cutter, batch, has_stopped); });
    try {
      for (size_t i = 0; const Heard& heard : hear(now.clips)) add(transcript, heard, now.stretches.at(i++));
    } catch (...) {
      has_failed = true;  // Or the error would wait while hours of silence are read.
      throw;
    }
    if (now.is_last) break;
    filled.get();
    std::swap(now, next);
  }
  transcript.seconds = seconds_in(cutter.samples());
  return transcript;
}

}  // namespace spate::hub
