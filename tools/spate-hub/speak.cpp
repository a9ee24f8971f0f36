#include <cstring>

#include <fcntl.h>
#include <unistd.h>

#include "commands.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/media/audio_writer.hpp"
#include "spate/hub/store/store.hpp"

namespace spate::hub {
namespace {

/// Where the sound goes. A file has no name until it is whole; - and pipes get the sound as it is made.
class SoundOutput {
 public:
  explicit SoundOutput(const std::string& name) : path_(name) {
    std::error_code ignored;
    is_file_ =
        name != "-" && (!std::filesystem::exists(path_, ignored) || std::filesystem::is_regular_file(path_, ignored));
    if (is_file_) {
      path_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path_));
      draft_ = path_.parent_path() / fmt::format(".spate-{}.tmp", getpid());
      descriptor_ = open(path_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
      has_name_ = descriptor_ < 0;  // Not every file system can do without.
      if (has_name_) descriptor_ = open(draft_.c_str(), O_CREAT | O_TRUNC | O_WRONLY | O_CLOEXEC, 0666);
    } else {
      descriptor_ = name == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open(name.c_str(), O_WRONLY | O_CLOEXEC);
    }
    expect(descriptor_ >= 0);
  }
  SoundOutput(const SoundOutput&) = delete;
  SoundOutput& operator=(const SoundOutput&) = delete;
  ~SoundOutput() {
    close(descriptor_);
    if (is_file_) unlink(draft_.c_str());
  }

  ByteSink sink() {
    ByteSink sink{.append = [this](std::string_view bytes) {
      while (!bytes.empty()) {
        const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
        expect(written >= 0);
        bytes.remove_prefix(written);
      }
    }};
    if (!is_file_) return sink;
    sink.overwrite = [this](uint64_t offset, std::string_view bytes) {
      expect(pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)) == std::ssize(bytes));
    };
    return sink;
  }

  void commit() const {
    if (!is_file_) return;
    const std::string own = fmt::format("/proc/self/fd/{}", descriptor_);
    expect(fsync(descriptor_) == 0 &&
           (has_name_ || linkat(AT_FDCWD, own.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) == 0) &&
           std::rename(draft_.c_str(), path_.c_str()) == 0);
  }

 private:
  void expect(bool done) const {
    if (!done) fail("cannot write {}: {}", path_.string(), std::strerror(errno));
  }

  std::filesystem::path path_;
  std::filesystem::path draft_;
  bool is_file_ = false;
  bool has_name_ = false;
  int descriptor_ = -1;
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
  Reading reading(text, options.text == "-" ? read_input() : options.text,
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
