#include "spate/hub/speech/transcript.hpp"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace spate::hub {
namespace {

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(" \n") + 1);
  return text.erase(0, text.find_first_not_of(" \n"));
}

double to_milliseconds(double seconds) { return std::round(seconds * 1000) / 1000; }

std::string clock_time(double seconds, char point) {
  const int64_t all = std::llround(seconds * 1000);
  return fmt::format("{:02}:{:02}:{:02}{}{:03}", all / 3600000, all / 60000 % 60, all / 1000 % 60, point, all % 1000);
}

/// On one line, so that it can neither end its cue nor start another.
std::string cue(const TimedText& segment, bool escapes) {
  std::string text;
  for (const char c : trimmed(segment.text)) {
    if (escapes && (c == '&' || c == '<' || c == '>')) {
      text += c == '&' ? "&amp;" : c == '<' ? "&lt;" : "&gt;";
    } else if (c == '>' && text.ends_with("--")) {
      text += " >";
    } else {
      text += c == '\n' || c == '\r' ? ' ' : c;
    }
  }
  const char point = escapes ? '.' : ',';
  return fmt::format("{} --> {}\n{}\n\n", clock_time(segment.start, point), clock_time(segment.end, point), text);
}

}  // namespace

std::string Transcript::text() const {
  std::string all;
  for (const Segment& segment : segments) all += segment.text;
  return trimmed(all);
}

std::string Transcript::json() const {
  using Json = nlohmann::ordered_json;
  Json all{{"task", "transcribe"},
           {"language", language},
           {"duration", to_milliseconds(seconds)},
           {"text", text()},
           {"segments", Json::array()}};
  for (size_t id = 0; const Segment& segment : segments) {
    all["segments"].push_back({{"id", id++},
                               {"start", to_milliseconds(segment.start)},
                               {"end", to_milliseconds(segment.end)},
                               {"text", segment.text},
                               {"avg_logprob", segment.log_probability},
                               {"no_speech_prob", segment.no_speech}});
  }
  for (const TimedText& word : words) {
    all["words"].push_back(
        {{"word", trimmed(word.text)}, {"start", to_milliseconds(word.start)}, {"end", to_milliseconds(word.end)}});
  }
  return all.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string Transcript::srt() const {
  std::string all;
  for (size_t number = 0; const Segment& segment : segments)
    all += fmt::format("{}\n{}", ++number, cue(segment, false));
  return all;
}

std::string Transcript::vtt() const {
  std::string all = "WEBVTT\n\n";
  for (const Segment& segment : segments) all += cue(segment, true);
  return all;
}

}  // namespace spate::hub
