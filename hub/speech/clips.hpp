#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace spate::hub {

struct Clip {
  uint64_t first = 0;  ///< Its place in the recording, in samples.
  std::vector<float> samples;
};

/// Cuts a recording at kHearingRate into clips of at most kLongestClip, at quiet points. Each sample is in one clip.
class ClipCutter {
 public:
  /// `read` appends some samples, and gives whether more may follow.
  explicit ClipCutter(std::function<bool(std::vector<float>&)> read) : read_(std::move(read)) {}

  /// The clip takes over the memory of `spare`, which costs less than touching new pages.
  std::optional<Clip> next(std::vector<float> spare = {});
  /// In the clips so far.
  uint64_t samples() const { return passed_; }

 private:
  std::function<bool(std::vector<float>&)> read_;
  bool has_more_ = true;
  std::vector<float> held_;
  uint64_t passed_ = 0;
};

/// False for silence, and for a steady sound such as hum or hiss, from which a model would make up words.
bool may_hold_speech(std::span<const float> samples);

}  // namespace spate::hub
