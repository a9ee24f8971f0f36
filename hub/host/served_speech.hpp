#pragma once

#include "spate/hub/host/served_by_tasks.hpp"
#include "spate/hub/speech/reading.hpp"
#include "spate/hub/speech/transcript.hpp"

namespace spate::hub {

struct SpeechSettings {
  uint32_t most_requests = 64;
  std::optional<std::filesystem::path> voices;  ///< A folder of them, besides the model's own.
  std::optional<Scalar> precision;
};

/// Its public functions serve any thread, and throw a Refusal.
class ServedSpeaker final : public ServedByTasks {
 public:
  static constexpr ModelType kType = ModelType::TextToSpeech;

  ServedSpeaker(std::string name, std::filesystem::path path, Facilities facilities, const SpeechSettings& settings);

  const SpeechText& text() { return description().text; }
  /// For a Reading.
  Reading::Speak voice_for(std::function<bool()> client_left);

  ModelType type() const override { return kType; }
  uint64_t need() override { return description().need; }
  Elasticity elasticity() const override;
  void resize(const Action& /*action*/) override { network_->release_workspace(); }

 private:
  struct Description {
    Description(const std::filesystem::path& path, const SpeechSettings& settings, const DeviceInfo& device)
        : text(path, settings.voices), need(Kokoro::need(text.network_file(), device, {settings.precision})) {}

    SpeechText text;
    uint64_t need;
  };

  const Description& description();
  void load_weights(const Destination& destination) override;
  void warm_up() override;
  void free_all() override { network_.reset(); }

  const std::filesystem::path path_;
  const SpeechSettings settings_;
  std::mutex description_mutex_;
  std::unique_ptr<const Description> description_;
  std::optional<Kokoro> network_;
};

/// Likewise.
class ServedListener final : public ServedByTasks {
 public:
  static constexpr ModelType kType = ModelType::SpeechToText;

  ServedListener(std::string name, std::filesystem::path path, Facilities facilities, const SpeechSettings& settings);

  const RecognizerFacts& facts();
  /// The audio's own faults stay plain Errors.
  Transcript transcribe(AudioReader& audio, const Listening& listening, const std::function<bool()>& client_left);

  ModelType type() const override { return kType; }
  uint64_t need() override { return facts().need; }

 private:
  void load_weights(const Destination& destination) override;
  void free_all() override { recognizer_.reset(); }

  const std::filesystem::path path_;
  const SpeechSettings settings_;
  std::mutex facts_mutex_;
  std::optional<RecognizerFacts> facts_;
  std::unique_ptr<Recognizer> recognizer_;
};

}  // namespace spate::hub
