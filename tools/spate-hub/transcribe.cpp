#include <fmt/format.h>

#include "commands.hpp"
#include "spate/hub/speech/transcript.hpp"
#include "spate/hub/store/store.hpp"

namespace spate::hub {

void transcribe(const CommonOptions& common, TranscribeOptions options) {
  const std::string piped = options.audio == "-" ? read_input() : "";
  AudioReader audio =
      options.audio == "-" ? AudioReader(piped, "the input", kHearingRate) : AudioReader(options.audio, kHearingRate);
  const Checkpoint checkpoint(resolve_model(common.model));
  const Setup setup(common);
  const RecognizerFacts facts = RecognizerFacts::of(checkpoint, setup.device().info(), {common.precision});
  options.listening.timestamps = options.format != "text";
  check_language(facts, options.listening);
  check_prompt(facts, options.listening);

  const auto model = Recognizer::load(checkpoint, {&setup.device()}, setup.registry(), {common.precision});
  const Transcript transcript = transcribe(audio, model->most_clips(), [&](const std::shared_ptr<const Clips>& clips) {
    model->begin(*clips, options.listening);
    std::optional<std::vector<Heard>> heard;
    while (!heard) heard = model->advance();
    return *heard;
  });
  if (transcript.segments.empty()) fmt::print(stderr, "note: no speech was heard in {:.1f} s\n", transcript.seconds);
  if (options.format == "text") write_result(transcript.text() + "\n");
  if (options.format == "json") write_result(transcript.json() + "\n");
  if (options.format == "srt") write_result(transcript.srt());
  if (options.format == "vtt") write_result(transcript.vtt());
  setup.report(common.verbose);
}

}  // namespace spate::hub
