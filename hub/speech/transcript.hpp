#pragma once

#include "spate/hub/media/audio_reader.hpp"
#include "spate/hub/models/recognizer.hpp"

namespace spate::hub {

/// Times are seconds from the start of the recording.
struct Transcript {
  struct Segment : TimedText {
    float no_speech = 0;
    float log_probability = 0;
  };

  std::vector<Segment> segments;
  std::vector<TimedText> words;
  std::string language;  ///< That of the first speech, if the model tells.
  double seconds = 0;

  std::string text() const;
  /// As OpenAI's verbose_json.
  std::string json() const;
  std::string srt() const;
  std::string vtt() const;
};

// Each throws an Error when the model can't honour that part of it.
void check_language(const RecognizerFacts& model, const Listening& listening);
void check_prompt(const RecognizerFacts& model, const Listening& listening);

using Clips = std::vector<std::vector<float>>;
/// Gives each clip's result. Only if it throws may it go on using the clips.
using Hear = std::function<std::vector<Heard>(const std::shared_ptr<const Clips>& clips)>;

/// It holds two batches of clips: while one is heard, another thread reads the next. It ends early once `is_cancelled`
/// says so, to either thread.
Transcript transcribe(AudioReader& audio, uint32_t batch, const Hear& hear,
                      const std::function<bool()>& is_cancelled = {});

}  // namespace spate::hub
