#include "spate/compiler/base/text.hpp"
#include "spate/hub/http/fields.hpp"
#include "spate/hub/openai/routes.hpp"

namespace spate::hub::openai {
namespace {

using http::Json;

/// The form's fields but the file, as strings; those whose names end in [] as arrays of them.
Json fields_of(const http::Call& call) {
  constexpr size_t kMostParts = 64;
  if (call.form.size() > kMostParts)
    throw Refusal(Status::Invalid, "invalid_value", fmt::format("the form has over {} parts", kMostParts));
  Json fields = Json::object();
  for (const http::FormPart& part : call.form) {
    if (part.name.ends_with("[]") || part.name == "timestamp_granularities") {
      fields[part.name.substr(0, part.name.find('[')) + "[]"].push_back(part.content);
    } else if (part.name != "file") {
      fields[part.name] = part.content;
    }
  }
  return fields;
}

http::Answer answer_transcription(Catalog& catalog, const http::Call& call) {
  const Json json = fields_of(call);
  http::Fields body(json);
  const std::string name = body.required_text("model");
  const std::string format = body.text("response_format").value_or("json");
  body.allow_only("response_format", {"json", "text", "verbose_json", "srt", "vtt"},
                  "it must be json, text, verbose_json, srt or vtt");
  const Listening listening{.language = body.text("language").value_or(""),
                            .prompt = body.text("prompt").value_or(""),
                            .timestamps = format != "json" && format != "text"};
  bool wants_words = false;
  for (const Json& granularity : body.any("timestamp_granularities[]")) {
    if (granularity != "word" && granularity != "segment") body.must_be("timestamp_granularities[]", "word or segment");
    wants_words |= granularity == "word";
  }
  if (body.text("temperature").value_or("").find_first_not_of("0.") != std::string::npos) {
    body.unsupported("temperature", "the likeliest tokens are always taken");
  }
  body.allow_only("stream", {"false", "False", "0"}, "a transcript comes whole");
  body.allow_only("include[]", {}, "the hub has no such thing");
  body.allow_only("chunking_strategy", {"auto"}, "recordings are always cut at quiet points");
  body.finish();
  const auto file = std::ranges::find(call.form, "file", &http::FormPart::name);
  if (file == call.form.end()) body.must_be("file", "a sound file");

  const auto model =
      catalog.find_as<ServedListener>(name, {"whisper-1", "gpt-4o-transcribe", "gpt-4o-mini-transcribe"});
  const std::shared_ptr<void> place = model->take_place();
  blaming("language", [&] { check_language(model->facts(), listening); });
  blaming("prompt", [&] { check_prompt(model->facts(), listening); });
  if (wants_words && !model->facts().times_words)
    body.unsupported("timestamp_granularities[]", "the model doesn't time words");
  Transcript transcript = blaming("file", [&] {
    AudioReader audio(file->content, fmt::format("the file {}", excerpt(file->filename)), kHearingRate);
    return model->transcribe(audio, listening, call.client_left);
  });
  if (!wants_words) transcript.words.clear();

  if (format == "json") return http::json_answer({{"text", transcript.text()}});
  if (format == "verbose_json") return {"application/json", transcript.json()};
  if (format == "vtt") return {"text/vtt; charset=utf-8", transcript.vtt()};
  return {"text/plain; charset=utf-8", format == "srt" ? transcript.srt() : transcript.text() + "\n"};
}

}  // namespace

http::Route transcriptions_route(Catalog& catalog) {
  return {.method = "POST",
          .path = "/v1/audio/transcriptions",
          .handle = [&catalog](const http::Call& call) { return answer_transcription(catalog, call); },
          .takes_form = true};
}

}  // namespace spate::hub::openai
