#include <openssl/evp.h>

#include "spate/hub/http/fields.hpp"
#include "spate/hub/media/audio_writer.hpp"
#include "spate/hub/openai/routes.hpp"

namespace spate::hub::openai {
namespace {

using http::Json;

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

/// A speech that is being made.
class Recital {
 public:
  Recital(const std::shared_ptr<ServedSpeaker>& model, std::shared_ptr<void> place, Reading reading, AudioFormat format,
          bool as_events, const http::Call& call)
      : model_(model),
        place_(std::move(place)),
        reading_(std::move(reading)),
        speak_(model->voice_for(call.client_left)),
        holds_back_(format == AudioFormat::Flac && !as_events),
        writer_(format, kSpeakingRate, sink()) {}

  /// The encoded sound of the next passage, or after the last what the encoder has held back.
  void make_next() {
    passage_ = blaming("input", [&] { return reading_.next(speak_); });
    passage_ ? writer_.write(passage_->samples) : writer_.finish();
  }

  /// As plain sound. With no way to tell of a failure, that breaks the connection.
  Status stream(const http::Writer& write) {
    // Common readers fail on a FLAC whose header has no length, and that is known only at the end.
    constexpr size_t kMostHeldBack = 16 << 20;
    while (holds_back_ && passage_ && encoded_.size() < kMostHeldBack) make_next();
    holds_back_ = false;
    for (; encoded_.empty() || write(std::exchange(encoded_, {})); make_next()) {
      if (!passage_) return Status::Ok;
    }
    return Status::ClientLeft;
  }

  Status stream_events(const http::Writer& write) {
    try {
      for (;; make_next()) {
        Json event{{"type", "speech.audio.delta"}, {"audio", base64(std::exchange(encoded_, {}))}};
        event["words"] = Json::parse(passage_ ? json_of(passage_->words) : "[]");
        event["warnings"] = passage_ ? passage_->warnings : std::vector<std::string>();
        if (!write(http::event_of(event))) return Status::ClientLeft;
        if (!passage_) break;
      }
    } catch (const Refusal& refusal) {
      write(http::event_of(http::error_object(refusal)));
      return refusal.status;
    }
    write(http::event_of({{"type", "speech.audio.done"}}));
    return Status::Ok;
  }

 private:
  ByteSink sink() {
    ByteSink sink{.append = [this](std::string_view bytes) { encoded_ += bytes; }};
    if (!holds_back_) return sink;
    sink.overwrite = [this](uint64_t offset, std::string_view bytes) {
      if (holds_back_) encoded_.replace(offset, bytes.size(), bytes);
    };
    return sink;
  }

  std::shared_ptr<ServedSpeaker> model_;
  std::shared_ptr<void> place_;
  Reading reading_;
  Reading::Speak speak_;
  std::optional<Passage> passage_;
  std::string encoded_;
  bool holds_back_;
  AudioWriter writer_;
};

http::Answer answer_speech(Catalog& catalog, const http::Call& call) {
  const Json json = http::parse_body(call);
  http::Fields body(json);
  const std::string name = body.required_text("model");
  std::string input = body.required_text("input");
  const std::string voice =
      body.any("voice").is_object() ? body.object("voice")->required_text("id") : body.text("voice").value_or("");
  const ReadingOptions options{.speed = static_cast<float>(body.number("speed", kSlowest, kFastest).value_or(1)),
                               .is_phonemes = body.flag("phonemes").value_or(false)};
  const std::optional<AudioFormat> format = audio_format_named(body.text("response_format").value_or("mp3"));
  if (!format) body.unsupported("response_format", "it must be wav, mp3, flac, opus or pcm");
  body.allow_only("stream_format", {"audio", "sse"}, "it must be audio or sse");
  body.allow_only("instructions", {""}, "the model takes none");
  body.finish();

  const auto model = catalog.find_as<ServedSpeaker>(name, {"tts-1", "tts-1-hd", "gpt-4o-mini-tts", "kokoro"});
  std::shared_ptr<void> place = model->take_place();
  Voice found = blaming("voice", [&] { return model->text().voices().find(voice); });
  Reading reading =
      blaming("input", [&] { return Reading(model->text(), std::move(input), std::move(found), options); });
  const bool as_events = body.any("stream_format") == "sse";
  const auto recital = std::make_shared<Recital>(model, std::move(place), std::move(reading), *format, as_events, call);
  // The first passage is made here, so that a refusal can still have its status.
  recital->make_next();
  if (as_events)
    return {.content_type = "text/event-stream", .stream = std::bind_front(&Recital::stream_events, recital)};
  return {.content_type = std::string(kAudioMediaTypes.at(std::to_underlying(*format))),
          .stream = std::bind_front(&Recital::stream, recital)};
}

http::Answer answer_voices(Catalog& catalog) {
  std::set<std::string> names;
  for (const std::shared_ptr<ServedModel>& model : catalog.list()) {
    if (const auto speaker = std::dynamic_pointer_cast<ServedSpeaker>(model))
      names.insert_range(speaker->text().voices().names());
  }
  return http::json_answer({{"voices", names}});
}

}  // namespace

std::vector<http::Route> speech_routes(Catalog& catalog) {
  return {{"POST", "/v1/audio/speech", [&catalog](const http::Call& call) { return answer_speech(catalog, call); }},
          {"GET", "/v1/audio/voices", [&catalog](const http::Call&) { return answer_voices(catalog); }}};
}

}  // namespace spate::hub::openai
