#include "spate/hub/host/served_speech.hpp"

namespace spate::hub {

ServedSpeaker::ServedSpeaker(std::string name, std::filesystem::path path, Facilities facilities,
                             const SpeechSettings& settings)
    : ServedByTasks(std::move(name), std::move(facilities), settings.most_requests),
      path_(std::move(path)),
      settings_(settings) {}

const ServedSpeaker::Description& ServedSpeaker::description() {
  const std::scoped_lock lock(description_mutex_);
  if (!description_)
    description_ =
        described([&] { return std::make_unique<Description>(path_, settings_, facilities().device.info()); });
  return *description_;
}

void ServedSpeaker::load_weights(const Destination& destination) {
  network_.emplace(text().network_file(), destination, facilities().registry, KokoroOptions{settings_.precision});
}

void ServedSpeaker::warm_up() {
  network_->warm_up();
  facilities().device.trim();
}

Elasticity ServedSpeaker::elasticity() const { return {.cached = usage().requests == 0 ? memory().activations : 0}; }

Reading::Speak ServedSpeaker::voice_for(std::function<bool()> client_left) {
  return [this, client_left = std::move(client_left)](std::vector<uint32_t> phonemes,
                                                      std::span<const float, kStyleSize> style, float speed) {
    const auto speech = std::make_shared<Speech>();
    std::array<float, kStyleSize> own{};
    std::ranges::copy(style, own.begin());
    run(
        [this, speech, phonemes = std::move(phonemes), own, speed] {
          *speech = network_->speak(phonemes, own, speed);
          return true;
        },
        client_left);
    return std::move(*speech);
  };
}

ServedListener::ServedListener(std::string name, std::filesystem::path path, Facilities facilities,
                               const SpeechSettings& settings)
    : ServedByTasks(std::move(name), std::move(facilities), settings.most_requests),
      path_(std::move(path)),
      settings_(settings) {}

const RecognizerFacts& ServedListener::facts() {
  const std::scoped_lock lock(facts_mutex_);
  if (!facts_)
    facts_ = described(
        [&] { return RecognizerFacts::of(Checkpoint(path_), facilities().device.info(), {settings_.precision}); });
  return *facts_;
}

void ServedListener::load_weights(const Destination& destination) {
  recognizer_ = Recognizer::load(Checkpoint(path_), destination, facilities().registry, {settings_.precision});
}

Transcript ServedListener::transcribe(AudioReader& audio, const Listening& listening,
                                      const std::function<bool()>& client_left) {
  const auto batch = std::make_shared<uint32_t>();
  run(
      [this, batch] {
        *batch = recognizer_->most_clips();
        return true;
      },
      client_left);
  return hub::transcribe(
      audio, *batch,
      [&](const std::shared_ptr<const Clips>& clips) {
        const auto heard = std::make_shared<std::optional<std::vector<Heard>>>();
        run(
            [this, heard, listening, waiting = clips] mutable {
              if (!waiting) return (*heard = recognizer_->advance()).has_value();
              // A step of its own, as the first may compile kernels.
              recognizer_->begin(*std::exchange(waiting, nullptr), listening);
              return false;
            },
            client_left);
        return std::move(**heard);
      },
      client_left);
}

}  // namespace spate::hub
