#pragma once

#include "setup.hpp"
#include "spate/hub/engine/chat_text.hpp"
#include "spate/hub/engine/speed.hpp"
#include "spate/hub/models/recognizer.hpp"
#include "spate/hub/speech/reading.hpp"

namespace spate::hub {

struct ChatOptions {
  std::optional<std::string> prompt;
  std::optional<std::string> system;
  std::vector<std::string> images;
  std::optional<std::string> detail;
  std::optional<std::string> trace;
  ReplyOptions reply;
};

/// Streams the reply to standard output. With no prompt, it answers each line of standard input.
void chat(const CommonOptions& common, const ChatOptions& options);

void bench(const CommonOptions& common, SpeedOptions options);

struct SpeakOptions {
  std::string text;  ///< Or - for standard input.
  std::string output;
  std::optional<std::string> format;
  std::string voice;
  std::optional<std::filesystem::path> voices;
  std::optional<std::string> timings;
  ReadingOptions reading;
};

void speak(const CommonOptions& common, const SpeakOptions& options);

struct TranscribeOptions {
  std::string audio;
  std::string format = "text";
  Listening listening;
};

void transcribe(const CommonOptions& common, TranscribeOptions options);

struct OcrOptions {
  std::string image;  ///< Or - for standard input.
  std::optional<std::string> recognizer;
};

/// The model is the detector.
void find_text(const CommonOptions& common, const OcrOptions& options);

void pull_models(const std::vector<std::string>& models);
void list_models(bool as_json);
void remove_models(const std::vector<std::string>& models);

void discover(double seconds, bool as_json);

}  // namespace spate::hub
