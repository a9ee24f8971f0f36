#include "spate/hub/media/audio_writer.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/media/sound_file.hpp"

namespace spate::hub {

std::optional<AudioFormat> audio_format_named(std::string_view name) {
  const auto* found = std::ranges::find(kAudioFormatNames, name);
  if (found == kAudioFormatNames.end()) return std::nullopt;
  return static_cast<AudioFormat>(found - kAudioFormatNames.begin());
}

class AudioWriter::State final : public SoundBytes {
 public:
  State(AudioFormat format, uint32_t rate, ByteSink sink) : format_(format), sink_(std::move(sink)) {
    constexpr std::array kFormats{SF_FORMAT_WAV | SF_FORMAT_PCM_16, SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III,
                                  SF_FORMAT_FLAC | SF_FORMAT_PCM_16, SF_FORMAT_OGG | SF_FORMAT_OPUS,
                                  SF_FORMAT_RAW | SF_FORMAT_PCM_16 | SF_ENDIAN_LITTLE};
    SF_INFO info{
        .samplerate = static_cast<int>(rate), .channels = 1, .format = kFormats.at(std::to_underlying(format))};
    file_ = open(SFM_WRITE, info);
    if (format != AudioFormat::Mp3 && format != AudioFormat::Opus) return;
    // About 80 and 64 kbit/s.
    double compression = format == AudioFormat::Mp3 ? 0.5 : 0.77;
    sf_command(file_.get(), SFC_SET_COMPRESSION_LEVEL, &compression, sizeof compression);
    // At one bit rate, a player can tell an MP3's length without a header.
    int mode = SF_BITRATE_MODE_CONSTANT;
    if (format == AudioFormat::Mp3) sf_command(file_.get(), SFC_SET_BITRATE_MODE, &mode, sizeof mode);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() override { file_.reset(); }

  void encode(std::span<const float> samples) {
    std::vector<float> clipped(samples.size());
    std::ranges::transform(samples, clipped.begin(), [](float sample) { return std::clamp(sample, -1.0F, 1.0F); });
    if (sf_writef_float(file_.get(), clipped.data(), std::ssize(clipped)) != std::ssize(clipped)) {
      fail("the sound can't be encoded: {}", sf_strerror(file_.get()));
    }
    pass_on();
  }

  void finish() {
    file_.reset();
    pass_on();
  }

 private:
  int64_t size() const override { return passed_ + std::ssize(fresh_); }

  /// Only collects, since the library can't pass an exception on.
  int64_t write(int64_t offset, const char* bytes, int64_t count) override {
    const int64_t old = std::clamp<int64_t>(passed_ - offset, 0, count);
    if (old > 0) patches_.emplace_back(offset, std::string(bytes, old));
    if (old == count) return count;
    fresh_.resize(std::max<size_t>(fresh_.size(), offset + count - passed_));
    std::copy(bytes + old, bytes + count, fresh_.begin() + (offset + old - passed_));
    return count;
  }

  void pass_on() {
    constexpr int64_t kLargestWav = int64_t{1} << 32;
    if (format_ == AudioFormat::Wav && sink_.overwrite && size() >= kLargestWav)
      fail("a WAV file holds at most 4 GiB; take FLAC");
    if (format_ == AudioFormat::Wav && !sink_.overwrite && passed_ == 0 && file_) {
      // The usual way to say that the lengths aren't known.
      for (const size_t at : {size_t{4}, fresh_.find("data") + 4}) fresh_.replace(at, 4, 4, '\xFF');
    }
    for (const auto& [offset, bytes] : std::exchange(patches_, {})) {
      if (sink_.overwrite) sink_.overwrite(offset, bytes);
    }
    passed_ += std::ssize(fresh_);
    if (!fresh_.empty()) sink_.append(std::exchange(fresh_, {}));
  }

  AudioFormat format_;
  ByteSink sink_;
  int64_t passed_ = 0;
  std::string fresh_;
  std::vector<std::pair<int64_t, std::string>> patches_;
  SoundFile file_{nullptr, sf_close};
};

AudioWriter::AudioWriter(AudioFormat format, uint32_t rate, ByteSink sink)
    : state_(std::make_unique<State>(format, rate, std::move(sink))) {}
AudioWriter::~AudioWriter() = default;

void AudioWriter::write(std::span<const float> samples) { state_->encode(samples); }
void AudioWriter::finish() { state_->finish(); }

}  // namespace spate::hub
