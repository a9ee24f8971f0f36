#include <cstring>
#include <fstream>

#include <unistd.h>

#include "commands.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/media/audio_writer.hpp"
#include "spate/hub/store/store.hpp"

namespace spate::hub {
namespace {

/// Where the sound goes. A file takes its name only when it is whole; - and pipes get the sound as it is made.
class SoundOutput {
 public:
  explicit SoundOutput(const std::string& name) : path_(name == "-" ? "/dev/stdout" : name) {
    std::error_code ignored;
    if (name != "-" && (!std::filesystem::exists(path_, ignored) || std::filesystem::is_regular_file(path_, ignored))) {
      path_ = std::filesystem::weakly_canonical(path_);
      draft_ = path_.parent_path() / fmt::format(".spate-{}.tmp", getpid());
    }
    stream_.open(draft_.empty() ? path_ : draft_, draft_.empty() ? std::ios::binary | std::ios::app : std::ios::binary);
    check();
  }
  SoundOutput(const SoundOutput&) = delete;
  SoundOutput& operator=(const SoundOutput&) = delete;
  ~SoundOutput() {
    if (!draft_.empty()) unlink(draft_.c_str());
  }

  ByteSink sink() {
    ByteSink sink{.append = [this](std::string_view bytes) {
      stream_ << bytes << std::flush;
      check();
    }};
    if (draft_.empty()) return sink;
    sink.overwrite = [this](uint64_t offset, std::string_view bytes) {
      stream_.seekp(static_cast<std::streamoff>(offset)).write(bytes.data(), std::ssize(bytes)).seekp(0, std::ios::end);
      check();
    };
    return sink;
  }

  void commit() {
    stream_.close();
    if (!draft_.empty() && stream_ && std::rename(draft_.c_str(), path_.c_str()) != 0)
      stream_.setstate(std::ios::failbit);
    check();
  }

 private:
  void check() const {
    if (!stream_) fail("cannot write {}: {}", path_.string(), std::strerror(errno));
  }

  std::filesystem::path path_;
  std::filesystem::path draft_;
  std::ofstream stream_;
};

AudioFormat format_of(const SpeakOptions& options) {
  std::string name = std::filesystem::path(options.output).extension();
  name = options.format.value_or(name.empty() ? "wav" : name.substr(1));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  if (const auto format = audio_format_named(name == "ogg" ? "opus" : name)) return *format;
  fail("{} can't be written: the formats are wav, mp3, flac, opus and pcm", options.output);
}

}  // namespace

void speak(const CommonOptions& common, const SpeakOptions& options) {
  const AudioFormat format = format_of(options);
  const SpeechText text(resolve_model(common.model), options.voices);
  const bool is_file = options.voice.contains('/') || options.voice.ends_with(".bin");
  Reading reading(text, options.text == "-" ? read_file("/dev/stdin") : options.text,
                  is_file ? Voice::read(options.voice) : text.voices().find(options.voice), options.reading);
  SoundOutput output(options.output);
  const Setup setup(common);
  Kokoro network(text.network_file(), {&setup.device()}, setup.registry(), {common.precision});

  AudioWriter writer(format, kSpeakingRate, output.sink());
  std::vector<WordTime> words;
  while (const std::optional<Passage> passage = reading.next(std::bind_front(&Kokoro::speak, &network))) {
    for (const std::string& warning : passage->warnings) fmt::print(stderr, "warning: {}\n", warning);
    if (common.verbose) fmt::print(stderr, "phonemes: {}\n", passage->phonemes);
    writer.write(passage->samples);
    if (options.timings) words.append_range(passage->words);
  }
  writer.finish();
  output.commit();
  if (options.timings) write_file(*options.timings, json_of(words) + "\n");
  setup.report(common.verbose);
}

}  // namespace spate::hub
