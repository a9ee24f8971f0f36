#include <cmath>
#include <random>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "commands.hpp"
#include "serve.hpp"

namespace {

using namespace spate;

void add_device_options(CLI::App& command, hub::CommonOptions& options) {
  command
      .add_option_function<std::string>(
          "--precision",
          [&](const std::string& name) { options.precision = name == "f16" ? Scalar::F16 : Scalar::F32; },
          "Of the cache and the activations; by default f16 on a GPU, unless the weights are f32")
      ->check(CLI::IsMember({"f16", "f32"}));
  const auto set_backend = [&options](const std::string& name) {
    options.backend = backend_named(name);
    if (!options.backend) throw CLI::ValidationError("--backend", name + " is no back end; `spate devices` lists them");
  };
  command.add_option_function<std::string>(
      "--backend", set_backend,
      "cuda, vulkan, webgpu, or cpu to check the kernels, slowly; by default the best present");
  command.add_option("--kernels", options.packages, "Add a package's kernels to those that the registry chooses from")
      ->type_name("FILE.spate")
      ->allow_extra_args(false);
  command.add_flag("--allow-experimental", options.allow_experimental, "Let experimental kernels be chosen");
  command.add_flag("-v,--verbose", options.verbose, "Tell more of what happens");
}

void add_common_options(CLI::App& command, hub::CommonOptions& options) {
  command.add_option("MODEL", options.model, "A Hugging Face repository id, a folder, or a GGUF file")->required();
  add_device_options(command, options);
}

void add_speak_options(CLI::App& command, hub::SpeakOptions& options) {
  command.add_option("TEXT", options.text, "What to say, or - to read it from standard input")->required();
  command.add_option("-o,--output", options.output, "The sound file, or - for standard output")
      ->type_name("FILE")
      ->required();
  command.add_option("--format", options.format, "By default the file's extension says, or else it is wav")
      ->check(CLI::IsMember({"wav", "mp3", "flac", "opus", "pcm"}));
  command.add_option("--voice", options.voice, "A name, a blend such as af_heart(2)+bf_emma, or a FILE.bin");
  command.add_option("--voices", options.voices, "A folder of voices, besides the model's own")->type_name("DIR");
  const auto set_speed = [&options](float speed) {
    if (!(speed >= hub::kSlowest && speed <= hub::kFastest)) {
      throw CLI::ValidationError("--speed", fmt::format("it must be from {} to {}", hub::kSlowest, hub::kFastest));
    }
    options.reading.speed = speed;
  };
  command.add_option_function<float>("--speed", set_speed, "1 is the voice's own");
  command.add_flag("--phonemes", options.reading.is_phonemes, "TEXT is phonemes");
  command.add_option("--timings", options.timings, "Write when each word is said")->type_name("FILE.json");
}

void add_transcribe_options(CLI::App& command, hub::TranscribeOptions& options) {
  command.add_option("AUDIO", options.audio, "A WAV, FLAC, MP3 or Ogg file, or - for standard input")->required();
  command.add_option("--format", options.format)
      ->check(CLI::IsMember({"text", "json", "srt", "vtt"}))
      ->capture_default_str();
  command.add_option("--language", options.listening.language, "Such as en; by default the model tells it");
  command.add_option("--prompt", options.listening.prompt, "Text that shows the spelling and style to follow");
}

void add_ocr_options(CLI::App& command, hub::CommonOptions& common, hub::OcrOptions& options) {
  command.add_option("DETECTOR", common.model, "A Hugging Face repository id, a folder, or an ONNX file")->required();
  command.add_option("IMAGE", options.image, "A PNG, JPEG or WebP file, or - for standard input")->required();
  command.add_option("--recognizer", options.recognizer, "A model that reads the lines, named as the detector is")
      ->type_name("MODEL");
  add_device_options(command, common);
}

void add_store_commands(CLI::App& app) {
  const auto models = std::make_shared<std::vector<std::string>>();
  const auto add = [&](const char* name, const char* meaning, void (*run)(const std::vector<std::string>&)) {
    CLI::App& command = *app.add_subcommand(name, meaning)->callback([models, run] { run(*models); });
    command.add_option("MODEL", *models, "OWNER/NAME, or OWNER/NAME/FILE.gguf or .onnx")->required();
  };
  add("pull", "Download models, or bring them up to date", hub::pull_models);
  add("rm", "Remove downloaded models", hub::remove_models);
  CLI::App& list = *app.add_subcommand("list", "List the downloaded models");
  list.callback([json = list.add_flag("--json", "As an array of objects")] { hub::list_models(json->as<bool>()); });
}

void add_discover_command(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("discover", "List the hubs on the local network");
  const auto seconds = std::make_shared<double>(2);
  command.add_option("--seconds", *seconds, "How long to listen")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();
  command.callback([seconds, json = command.add_flag("--json", "As an array of objects")] {
    hub::discover(*seconds, json->as<bool>());
  });
}

/// CLI::Range would let a NaN through.
void add_setting(CLI::App& command, const std::string& name, std::optional<float>& setting, float most,
                 const std::string& meaning) {
  const auto set = [name, &setting, most](float value) {
    if (!(value >= 0 && value <= most)) throw CLI::ValidationError(name, fmt::format("it must be from 0 to {}", most));
    setting = value;
  };
  command.add_option_function<float>(name, set, meaning + "; by default the model's own");
}

void add_chat_options(CLI::App& command, hub::ChatOptions& options) {
  command.add_option("PROMPT", options.prompt,
                     "The user's message; put -- before one that starts with -. With none, each line of input is one");
  command.add_option("--system", options.system, "A system message");
  command
      .add_option("--max-tokens", options.reply.max_tokens,
                  fmt::format("The longest reply; by default {}", hub::kDefaultReplyTokens))
      ->check(CLI::Range(1U, UINT32_MAX));
  add_setting(command, "--temperature", options.reply.temperature, 1000, "0 takes the likeliest token");
  command
      .add_option("--top-k", options.reply.top_k,
                  "Draw from this many tokens, or with 0 from all; by default the model's own")
      ->check(CLI::Range(0U, UINT32_MAX));
  add_setting(command, "--top-p", options.reply.top_p, 1,
              "Draw from the fewest tokens that hold this much probability");
  add_setting(command, "--min-p", options.reply.min_p, 1,
              "Drop the tokens under this share of the likeliest one's probability");
  command.add_option("--image", options.images, "An image, for a model that takes them")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command.add_option("--detail", options.detail, "How closely to look at images")
      ->check(CLI::IsMember({"low", "high"}));
  command.add_option("--seed", options.reply.seed, "Gives the same reply again on the same device; by default random");
  command.add_option("--trace", options.trace, "Write a profile of the last step, which Perfetto opens")
      ->type_name("FILE.json");
}

void add_bench_options(CLI::App& command, hub::SpeedOptions& options) {
  constexpr uint32_t kMostTokens = 1 << 24;
  const auto add = [&](const char* name, uint32_t& size, uint32_t least, uint32_t most, const char* meaning) {
    command.add_option(name, size, meaning)->check(CLI::Range(least, most))->capture_default_str();
  };
  add("--tokens", options.tokens, 0, kMostTokens, "How many to decode");
  add("--prompt", options.prompt, 0, kMostTokens, "How many to prefill");
  add("--depth", options.depth, 0, kMostTokens, "Decode again after a prompt of this many");
  add("--streams", options.streams, 0, hub::kMostStreams, "Decode again, with this many sequences together");
  add("--runs", options.runs, 1, 1000, "How many times to measure each");
  command.footer("A size of 0 leaves its measurement out.");
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Runs models on Spate's kernels.", "spate-hub");
  app.set_version_flag("--version", "spate-hub " SPATE_VERSION);
  app.require_subcommand(1);

  hub::CommonOptions common;
  hub::ChatOptions chat{.reply = {.seed = std::random_device()()}};
  CLI::App& chat_command = *app.add_subcommand("chat", "Answer a prompt, or hold a conversation");
  add_common_options(chat_command, common);
  add_chat_options(chat_command, chat);
  hub::SpeedOptions speed;
  CLI::App& bench_command = *app.add_subcommand("bench", "Time a language model's prefill and decoding");
  add_common_options(bench_command, common);
  add_bench_options(bench_command, speed);
  hub::SpeakOptions speaking;
  CLI::App& speak_command = *app.add_subcommand("speak", "Turn text into speech");
  add_common_options(speak_command, common);
  add_speak_options(speak_command, speaking);
  hub::TranscribeOptions listening;
  CLI::App& transcribe_command = *app.add_subcommand("transcribe", "Turn speech into text");
  add_common_options(transcribe_command, common);
  add_transcribe_options(transcribe_command, listening);
  hub::OcrOptions finding;
  CLI::App& ocr_command = *app.add_subcommand("ocr", "Find the lines of text in a picture, and read them");
  add_ocr_options(ocr_command, common, finding);
  hub::ServeOptions serving;
  CLI::App& serve_command = *app.add_subcommand("serve", "Serve models, with OpenAI's API and a web page");
  add_device_options(serve_command, common);
  hub::add_serve_options(serve_command, serving);
  add_store_commands(app);
  add_discover_command(app);

  try {
    app.parse(argc, argv);
    if (chat_command) hub::chat(common, chat);
    if (bench_command) hub::bench(common, speed);
    if (speak_command) hub::speak(common, speaking);
    if (transcribe_command) hub::transcribe(common, listening);
    if (ocr_command) hub::find_text(common, finding);
    if (serve_command) {
      hub::read_config(serve_command, serving);
      hub::serve(common, serving, argv);
    }
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "spate-hub: error: {}\n", error.what());
    return 1;
  }
}
