#pragma once

#include <span>
#include <vector>

#include "spate/hub/layers/hearing/arena.hpp"
#include "spate/hub/layers/hearing/loader.hpp"
#include "spate/kernels/listening/listening.hpp"

namespace spate::hub::hearing {

inline constexpr uint32_t kSampleRate = 16000;
inline constexpr uint32_t kHop = 160;

struct MelSettings {
  uint32_t mels = 0;
  uint32_t frame = 0;   ///< The size of the transform.
  uint32_t window = 0;  ///< Hann's.
  bool periodic = false;
  kernels::Centring centring = kernels::Centring::Reflect;
  float emphasis = 0;
  kernels::MelScaling scaling = kernels::MelScaling::ByPeak;
};

/// Triangles of equal area, evenly spaced on Slaney's scale up to half the sample rate.
kernels::MelFilters make_mel_filters(Loader& loader, const MelSettings& settings);

/// The memory in which clips become features.
class LogMel {
 public:
  LogMel(Arena& arena, const MelSettings& settings, uint32_t most_clips, uint32_t most_frames);

  /// It fills in where each of `clips` has its samples. Those past the end of `samples` stay empty.
  void upload(Device& device, std::span<const std::vector<float>> samples, std::vector<kernels::Clip> clips) const;
  /// Leaves [clips, frames, mels] in `features()`.
  void record(const Launch& launch, const kernels::MelFilters& filters, uint32_t clips, uint32_t frames) const;

  const BufferOf<kernels::Clip>& clips() const { return clips_; }
  const Buffer& features() const { return features_; }

 private:
  BufferOf<kernels::Clip> clips_;
  BufferOf<float> samples_;
  BufferOf<float> signal_;
  BufferOf<float> spectrum_;
  BufferOf<float> levels_;
  BufferOf<float> statistics_;
  Buffer features_;
};

}  // namespace spate::hub::hearing
