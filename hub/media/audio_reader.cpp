#include "spate/hub/media/audio_reader.hpp"

#include <cmath>
#include <cstring>
#include <fstream>
#include <numeric>
#include <span>

#include <soxr.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/base/samples.hpp"
#include "spate/hub/media/decoders.hpp"

namespace spate::hub {
namespace {

constexpr int kLowestRate = 1000;
constexpr int kHighestRate = 768000;
/// Some programs write floats on the scale of 16-bit integers.
constexpr float kLoudest = 1 << 16;

/// The channels' mean; or the first of them where they cancel, as when one is wired the wrong way round.
std::vector<float> mixed(SoundBlock block) {
  if (const size_t unfit = first_beyond(block.samples, kLoudest); unfit < block.samples.size())
    fail("damaged: a sample is {}", block.samples[unfit]);
  if (block.channels == 1) return std::move(block.samples);
  const auto channels = static_cast<size_t>(block.channels);
  std::vector<float> mean(block.samples.size() / channels);
  std::vector<float> first(mean.size());
  for (size_t i = 0; i < mean.size(); ++i) {
    const auto frame = std::span(block.samples).subspan(i * channels, channels);
    mean[i] = std::reduce(frame.begin(), frame.end()) / static_cast<float>(channels);
    first[i] = frame[0];
  }
  const auto power = [](const std::vector<float>& x) {
    return std::transform_reduce(x.begin(), x.end(), x.begin(), 0.0);
  };
  return power(mean) * 100 < power(first) ? first : mean;
}

}  // namespace

class AudioReader::State {
 public:
  State(const std::filesystem::path& path, uint32_t rate)
      : name_(path.string()), rate_(rate), stream_(path, std::ios::binary) {
    if (!stream_ || std::filesystem::is_directory(path))
      fail("can't read {}: {}", name_, std::strerror(stream_ ? EISDIR : errno));
    if (!std::filesystem::is_regular_file(path)) {
      start(piped_.assign(std::istreambuf_iterator(stream_), {}));
      return;
    }
    start(
        {0, static_cast<int64_t>(std::filesystem::file_size(path)), [this](int64_t offset, char* bytes, int64_t count) {
           return stream_.seekg(offset).read(bytes, count).gcount();
         }});
  }

  State(std::string_view bytes, std::string name, uint32_t rate) : name_(std::move(name)), rate_(rate) { start(bytes); }

  bool decode(std::vector<float>& samples) {
    try {
      SoundBlock block = decoder_();
      if (block.samples.empty() || block.rate != own_rate_) drain(samples);
      if (block.samples.empty()) return false;
      if (block.rate != own_rate_) change_rate(block.rate);
      const std::vector<float> mono = mixed(std::move(block));
      seconds_ += static_cast<double>(mono.size()) / own_rate_;
      resampler_ ? static_cast<void>(resample(mono, samples)) : samples.append_range(mono);
      return true;
    } catch (const Error& error) {
      fail("{} is {}{}", name_, error.what(), seconds_ > 0 ? fmt::format(" (after {:.2f} s)", seconds_) : "");
    }
  }

 private:
  void start(std::string_view all) {
    start({0, std::ssize(all), [all](int64_t offset, char* bytes, int64_t count) {
             return static_cast<int64_t>(all.copy(bytes, count, offset));
           }});
  }

  void start(const ByteRange& bytes) {
    try {
      decoder_ = decoder_for(bytes);
    } catch (const Error& error) {
      fail("{} is {}", name_, error.what());
    }
  }

  void change_rate(int rate) {
    if (rate < kLowestRate || rate > kHighestRate)
      fail("at {} samples a second, and must be at {} to {}", rate, kLowestRate, kHighestRate);
    own_rate_ = rate;
    if (rate == rate_) return;
    soxr_error_t error = nullptr;
    resampler_.reset(soxr_create(rate, rate_, 1, &error, nullptr, nullptr, nullptr));
    if (error != nullptr) fail("not to be resampled: {}", error);
  }

  void drain(std::vector<float>& samples) {
    while (resampler_ && resample({}, samples) > 0) {
    }
    resampler_.reset();
  }

  /// With no input, it gives some of what it has held back.
  size_t resample(std::span<const float> input, std::vector<float>& samples) {
    const size_t before = samples.size();
    const size_t room = static_cast<size_t>(static_cast<double>(input.size()) * rate_ / own_rate_) + (1 << 15);
    samples.resize(before + room);
    size_t made = 0;
    const soxr_error_t error = soxr_process(resampler_.get(), input.empty() ? nullptr : input.data(), input.size(),
                                            nullptr, &samples[before], room, &made);
    if (error != nullptr) fail("not to be resampled: {}", error);
    samples.resize(before + made);
    return made;
  }

  std::string name_;
  double rate_;
  std::ifstream stream_;
  std::string piped_;
  SoundDecoder decoder_;
  int own_rate_ = 0;
  double seconds_ = 0;
  std::unique_ptr<soxr, decltype(&soxr_delete)> resampler_{nullptr, soxr_delete};
};

AudioReader::AudioReader(const std::filesystem::path& file, uint32_t rate)
    : state_(std::make_unique<State>(file, rate)) {}

AudioReader::AudioReader(std::string_view bytes, std::string name, uint32_t rate)
    : state_(std::make_unique<State>(bytes, std::move(name), rate)) {}

AudioReader::~AudioReader() = default;

bool AudioReader::read(std::vector<float>& samples) { return state_->decode(samples); }

}  // namespace spate::hub
