#include "spate/hub/media/audio_reader.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <fstream>
#include <numeric>
#include <span>
#include <utility>

#include <soxr.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/media/sound_file.hpp"

namespace spate::hub {
namespace {

constexpr int kLowestRate = 1000;
constexpr int kHighestRate = 768000;
constexpr size_t kSamplesAtOnce = 1 << 15;

/// Of the kinds that people often have, and that aren't read.
std::string_view other_kind(std::string_view start) {
  if (start.size() > 8 && start.substr(4).starts_with("ftyp")) return "MP4 or M4A";
  if (start.starts_with("\x1A\x45\xDF\xA3")) return "WebM or Matroska";
  if (start.starts_with("\xFF\xF1") || start.starts_with("\xFF\xF9")) return "AAC";
  if (start.starts_with("\x30\x26\xB2\x75")) return "WMA";
  return start.starts_with("#!AMR") ? "AMR" : "";
}

}  // namespace

class AudioReader::State final : public SoundBytes {
 public:
  State(const std::filesystem::path& path, uint32_t rate) : name_(path.string()), stream_(path, std::ios::binary) {
    if (!stream_ || std::filesystem::is_directory(path))
      fail("can't read {}: {}", name_, std::strerror(stream_ ? EISDIR : errno));
    if (std::filesystem::is_regular_file(path)) {
      size_ = static_cast<int64_t>(std::filesystem::file_size(path));
    } else {
      bytes_ = piped_.assign(std::istreambuf_iterator(stream_), {});
      size_ = std::ssize(bytes_);
      stream_.close();
    }
    start(rate);
  }

  State(std::string_view bytes, std::string name, uint32_t rate)
      : name_(std::move(name)), bytes_(bytes), size_(std::ssize(bytes)) {
    start(rate);
  }

  bool decode(std::vector<float>& samples) {
    const auto channels = static_cast<size_t>(info_.channels);
    std::vector<float> frames(kSamplesAtOnce);
    const sf_count_t count =
        sf_readf_float(file_.get(), frames.data(), static_cast<sf_count_t>(kSamplesAtOnce / channels));
    frames_read_ += count;
    if (sf_error(file_.get()) != SF_ERR_NO_ERROR) refuse_damage(sf_strerror(file_.get()));
    // An MP3's length can be a guess.
    const bool knows_length = info_.frames != SF_COUNT_MAX && (info_.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG;
    if (count == 0 && knows_length && frames_read_ < info_.frames) {
      refuse_damage(fmt::format("it should last {:.2f} s", static_cast<double>(info_.frames) / info_.samplerate));
    }
    std::vector<float> mono(count);
    for (size_t i = 0; i < mono.size(); ++i) {
      const auto frame = std::span(frames).subspan(i * channels, channels);
      mono[i] = std::reduce(frame.begin(), frame.end()) / static_cast<float>(channels);
      if (!std::isfinite(mono[i])) refuse_damage("a sample is not a number");
    }
    if (!resampler_) {
      samples.append_range(mono);
      return count > 0;
    }
    return resample(mono, samples) > 0 || count > 0;
  }

 private:
  int64_t size() const override { return size_; }

  int64_t read(int64_t offset, char* bytes, int64_t count) override {
    count = std::min(count, size_ - offset);
    if (count <= 0) return 0;
    if (!stream_.is_open()) return static_cast<int64_t>(bytes_.copy(bytes, count, offset));
    return stream_.seekg(offset).read(bytes, count).gcount();
  }

  void start(uint32_t rate) {
    if (size_ == 0) fail("{} is empty", name_);
    std::array<char, 16> first{};
    if (const std::string_view kind =
            other_kind({first.data(), static_cast<size_t>(read(0, first.data(), first.size()))});
        !kind.empty()) {
      fail("{} is {}; convert it to WAV, FLAC, MP3 or Ogg", name_, kind);
    }
    try {
      file_ = open(SFM_READ, info_);
    } catch (const Error& error) {
      fail("{} can't be read as WAV, FLAC, MP3 or Ogg: {}", name_, error.what());
    }
    if (info_.samplerate < kLowestRate || info_.samplerate > kHighestRate) {
      fail("{} has {} samples a second, and must have {} to {}", name_, info_.samplerate, kLowestRate, kHighestRate);
    }
    check_for_missing_end();
    ratio_ = static_cast<double>(rate) / info_.samplerate;
    if (std::cmp_equal(info_.samplerate, rate)) return;
    soxr_error_t error = nullptr;
    resampler_.reset(soxr_create(info_.samplerate, rate, 1, &error, nullptr, nullptr, nullptr));
    if (error != nullptr) fail("{} can't be resampled: {}", name_, error);
  }

  /// The library reads what there is of a WAV or an Ogg that is cut short, and at most says so in its log.
  void check_for_missing_end() {
    constexpr long long kUnknownLength = 0x7FFF0000;  // From here up, as programs write it into a pipe.
    std::array<char, 4096> log{};
    sf_command(file_.get(), SFC_GET_LOG_INFO, log.data(), log.size() - 1);
    const char* line = std::strstr(log.data(), "\ndata : ");
    long long declared = 0;
    long long present = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the library has just printed these numbers.
    if (line != nullptr && std::sscanf(line, "\ndata : %lld (should be %lld)", &declared, &present) == 2 &&
        declared > present && declared < kUnknownLength) {
      fail("{} is cut short: it has {} of its {} bytes of sound", name_, present, declared);
    }
    if ((info_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG && !has_last_page()) {
      fail("{} is cut short: its last page is missing", name_);
    }
  }

  /// An Ogg page starts with its name and version, and then has a flag for the end of its stream.
  bool has_last_page() {
    constexpr int64_t kLongestPage = 65307;
    std::string tail(std::min(size_, kLongestPage), '\0');
    read(size_ - std::ssize(tail), tail.data(), std::ssize(tail));
    const size_t page = tail.rfind(std::string_view("OggS\0", 5));
    return page != std::string::npos && page + 5 < tail.size() && (tail[page + 5] & 4) != 0;
  }

  /// With no input, it gives what it has held back.
  size_t resample(std::span<const float> input, std::vector<float>& samples) {
    const size_t before = samples.size();
    const size_t room = static_cast<size_t>(static_cast<double>(input.size()) * ratio_) + kSamplesAtOnce;
    samples.resize(before + room);
    size_t made = 0;
    const soxr_error_t error = soxr_process(resampler_.get(), input.empty() ? nullptr : input.data(), input.size(),
                                            nullptr, &samples[before], room, &made);
    if (error != nullptr) fail("{} can't be resampled: {}", name_, error);
    samples.resize(before + made);
    return made;
  }

  [[noreturn]] void refuse_damage(std::string_view cause) const {
    fail("{} is damaged at {:.2f} s: {}", name_, static_cast<double>(frames_read_) / info_.samplerate, cause);
  }

  std::string name_;
  std::ifstream stream_;
  std::string piped_;
  std::string_view bytes_;
  int64_t size_ = 0;
  SF_INFO info_{};
  SoundFile file_{nullptr, sf_close};
  sf_count_t frames_read_ = 0;
  double ratio_ = 1;
  std::unique_ptr<soxr, decltype(&soxr_delete)> resampler_{nullptr, soxr_delete};
};

AudioReader::AudioReader(const std::filesystem::path& file, uint32_t rate)
    : state_(std::make_unique<State>(file, rate)) {}

AudioReader::AudioReader(std::string_view bytes, std::string name, uint32_t rate)
    : state_(std::make_unique<State>(bytes, std::move(name), rate)) {}

AudioReader::~AudioReader() = default;

bool AudioReader::read(std::vector<float>& samples) { return state_->decode(samples); }

}  // namespace spate::hub
