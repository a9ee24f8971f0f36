#include "spate/hub/speech/clips.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "spate/hub/models/recognizer.hpp"

namespace spate::hub {
namespace {

constexpr size_t kBlock = kHearingRate / 100;

float square(float x) { return x * x; }

/// The power of the change from sample to sample, in each 10 ms. An offset and a rumble count for little in it.
std::vector<double> block_powers(std::span<const float> samples) {
  std::vector<double> powers(samples.size() / kBlock);
  for (size_t block = 0; block < powers.size(); ++block) {
    const std::span<const float> own = samples.subspan(block * kBlock, kBlock);
    // Sums side by side become vector code. The first changes are taken apart, as one reaches into the last block.
    std::array<float, 8> sums{};
    for (size_t i = block == 0 ? 1 : 0; i < sums.size(); ++i)
      sums[i] = square(own[i] - samples[(block * kBlock) + i - 1]);
    for (size_t at = sums.size(); at < kBlock; at += sums.size()) {
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += square(own[at + i] - own[at + i - 1]);
    }
    powers[block] = std::reduce(sums.begin(), sums.end(), 0.0) / kBlock;
  }
  return powers;
}

/// The mean of each run of that many.
std::vector<double> running_means(std::span<const double> values, size_t width) {
  std::vector<double> means;
  for (size_t i = 0; i + width <= values.size(); ++i) {
    const auto run = values.subspan(i, width);
    means.push_back(std::reduce(run.begin(), run.end()) / static_cast<double>(width));
  }
  return means;
}

/// The middle of the quietest 300 ms in the clip's second half: longer than the closure inside a word.
size_t quiet_point(std::span<const float> samples) {
  constexpr size_t kPause = 30;
  const size_t half = samples.size() / 2;
  const std::vector<double> loudness = running_means(block_powers(samples.subspan(half)), kPause);
  // Of equally quiet places, the last makes the fewest clips.
  const auto quietest = static_cast<size_t>(loudness.rend() - std::min_element(loudness.rbegin(), loudness.rend())) - 1;
  return half + ((quietest + (kPause / 2)) * kBlock);
}

}  // namespace

std::optional<Clip> ClipCutter::next(std::vector<float> spare) {
  while (has_more_ && held_.size() <= kLongestClip) has_more_ = read_(held_);
  if (held_.empty()) return std::nullopt;
  const size_t size = held_.size() <= kLongestClip ? held_.size() : quiet_point(std::span(held_).first(kLongestClip));
  const auto end = held_.begin() + static_cast<ptrdiff_t>(size);
  spare.assign(held_.begin(), end);
  Clip clip{.first = passed_, .samples = std::move(spare)};
  held_.erase(held_.begin(), end);
  passed_ += size;
  return clip;
}

bool may_hold_speech(std::span<const float> samples) {
  constexpr size_t kSyllable = 10;
  constexpr double kAudible = 1e-8;  // Three steps of a 16-bit sample, squared.
  constexpr double kUneven = 2;      // 3 dB. A tenth of a second of white noise varies by a third of that.
  const std::vector<double> loudness = running_means(block_powers(samples), kSyllable);
  if (loudness.empty()) return false;
  const auto [least, most] = std::ranges::minmax(loudness);
  return most > kAudible && (most > kUneven * least || samples.size() < kHearingRate / 2);
}

}  // namespace spate::hub
