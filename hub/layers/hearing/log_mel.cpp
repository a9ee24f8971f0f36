#include "spate/hub/layers/hearing/log_mel.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <numbers>

namespace spate::hub::hearing {
namespace {

// Slaney's scale is linear up to a knee, and from there each 27 mels multiply the frequency by 6.4.
constexpr double kKneeHertz = 1000;
constexpr double kKneeMels = 15;
constexpr double kRatio = 6.4;
constexpr double kMelsInRatio = 27;

double hertz_of(double mels) {
  if (mels < kKneeMels) return mels * kKneeHertz / kKneeMels;
  return kKneeHertz * std::pow(kRatio, (mels - kKneeMels) / kMelsInRatio);
}

std::vector<float> hann_window(uint32_t size, bool periodic) {
  std::vector<float> window(size);
  for (uint32_t i = 0; i < size; ++i) {
    const double sine = std::sin(std::numbers::pi * i / (periodic ? size : size - 1));
    window[i] = static_cast<float>(sine * sine);
  }
  return window;
}

}  // namespace

kernels::MelFilters make_mel_filters(Loader& loader, const MelSettings& settings) {
  const kernels::Framing framing{.size = settings.frame,
                                 .hop = kHop,
                                 .window = loader.upload_exactly(hann_window(settings.window, settings.periodic)),
                                 .centring = settings.centring};
  const double highest = kKneeMels + (kMelsInRatio * std::log(kSampleRate / 2.0 / kKneeHertz) / std::log(kRatio));
  const auto corner = [&](uint32_t i) { return hertz_of(highest * i / (settings.mels + 1)); };

  std::vector<float> weights;
  std::vector<uint32_t> bands;
  for (uint32_t mel = 0; mel < settings.mels; ++mel) {
    const double low = corner(mel);
    const double middle = corner(mel + 1);
    const double high = corner(mel + 2);
    uint32_t first = framing.bins();
    uint32_t end = 0;
    for (uint32_t bin = 0; bin < framing.bins(); ++bin) {
      const double hertz = static_cast<double>(bin) * kSampleRate / settings.frame;
      const double height = std::min((hertz - low) / (middle - low), (high - hertz) / (high - middle));
      weights.push_back(static_cast<float>(std::max(height, 0.0) * 2 / (high - low)));
      if (height <= 0) continue;
      first = std::min(first, bin);
      end = bin + 1;
    }
    bands.insert(bands.end(), {first, end});
  }
  return {.framing = framing,
          .weights = loader.upload_exactly(weights),
          .bands = loader.upload_exactly(bands),
          .mels = settings.mels,
          .emphasis = settings.emphasis,
          .scaling = settings.scaling};
}

LogMel::LogMel(Arena& arena, const MelSettings& settings, uint32_t most_clips, uint32_t most_frames)
    : clips_(arena.of<kernels::Clip>(most_clips)),
      samples_(arena.on_host<float>(uint64_t{most_clips} * most_frames * kHop)),
      signal_(arena.of<float>(uint64_t{most_clips} * most_frames * kHop)),
      spectrum_(arena.of<float>(uint64_t{most_clips} * (most_frames + 1) * (settings.frame + 2))),
      levels_(arena.of<float>(uint64_t{most_clips} * (most_frames + 1) * settings.mels)),
      statistics_(arena.of<float>(uint64_t{most_clips} * settings.mels * 3)),
      features_(arena.numbers(uint64_t{most_clips} * most_frames * settings.mels)) {}

void LogMel::upload(Device& device, std::span<const std::vector<float>> samples,
                    std::vector<kernels::Clip> clips) const {
  // One core would take a fifth as long over a batch as a large GPU does.
  std::vector<std::future<void>> copies;
  uint32_t next = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    clips.at(i).first_sample = next;
    clips[i].samples = static_cast<uint32_t>(samples[i].size());
    const std::launch where = i == 0 ? std::launch::deferred : std::launch::deferred | std::launch::async;
    copies.push_back(std::async(where, [&, next, i] {
      device.write(samples_.slice(next, samples[i].size()), std::as_bytes(std::span(samples[i])));
    }));
    next += clips[i].samples;
  }
  for (std::future<void>& copy : copies) copy.get();
  device.write(clips_, std::as_bytes(std::span(clips)));
}

void LogMel::record(const Launch& launch, const kernels::MelFilters& filters, uint32_t clips, uint32_t frames) const {
  kernels::mel_features(launch, {.samples = samples_,
                                 .frames = {.clips = clips_.slice(0, clips), .rows = frames},
                                 .filters = filters,
                                 .signal = signal_,
                                 .spectrum = spectrum_,
                                 .levels = levels_,
                                 .statistics = statistics_,
                                 .features = features_});
}

}  // namespace spate::hub::hearing
